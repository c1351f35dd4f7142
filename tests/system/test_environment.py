"""Folders, programs and settings as they really are: missing, moved, temporary or written by hand."""

import os
import sys

import pytest
from support import git, listed, write

import eunoe as api
from eunoe import settings
from eunoe.settings import opt_out
from eunoe.setup import launch


def test_a_worktree_is_known_without_the_git_program(eunoe, here, shop, tmp_path):
    id = api.save(here, "Zanzibar", "Text").memory.id
    git(shop, "worktree", "add", "-q", tmp_path / "side")
    assert eunoe.at(tmp_path / "side", PATH=os.path.dirname(sys.executable)).found("zanzibar") == [id]


def test_a_relative_folder_from_a_host_is_never_kept_as_given(eunoe, here, shop):
    (shop / "web").mkdir()
    eunoe.hook("UserPromptSubmit", prompt="Remember this: the page is static", cwd="web")
    assert (api.get(here, 1).project, api.get(here, 1).subfolder) == ("shop", "web")


def test_a_code_index_that_is_deleted_under_a_server_is_made_again(eunoe, tools, shop):
    write(shop, {"net.py": "def charge():\n    return 3\n"})
    before = tools("get_symbol", name="charge")
    for path in (eunoe.home / "code").iterdir():
        path.unlink()
    assert tools("get_symbol", name="charge") == before


def test_a_memory_file_without_front_matter_is_used_and_keeps_its_bytes(eunoe, tools):
    write(eunoe.home / "files", {"ports.md": (raw := b"The quokka listens on 6380.  \r\nNo line end")})
    tools("mem_file", command="create", path="other", text="More.", description="Other", reason="Asked")
    assert "ports.md" in tools("mem_search", query="quokka")
    assert (eunoe.home / "files/ports.md").read_bytes() == raw


@pytest.mark.parametrize("folder", ["/opt/homebrew/Cellar/eunoe/1.0", "/home/ada/.cache/uv/archive-v0/x1"])
def test_hosts_are_not_pointed_at_a_program_that_will_move(monkeypatch, folder):
    monkeypatch.setattr(launch.metadata, "files", lambda _: [])
    monkeypatch.setattr(sys, "executable", f"{folder}/bin/python")
    monkeypatch.setattr(launch.shutil, "which", lambda _: lasting)
    lasting = os.path.abspath("/usr/local/bin/eunoe")
    assert launch.current().program == (lasting,)
    lasting = f"{folder}/bin/eunoe"
    with pytest.raises(api.Invalid, match="will not last"):
        launch.current()


def test_an_option_beats_a_variable_and_no_variable_is_written_down(eunoe):
    given = eunoe.at(EUNOE_PROJECT="variable", EUNOE_BRIEFING="deep", EUNOE_LLM_API_KEY="quokka-4711")
    assert given.json("save", "Title", "Text", "--project", "option")["project"] == "option"
    given("config", "set", "hints", "off")
    assert ((eunoe.home / "settings.toml").read_text(), eunoe.files_holding("quokka")) == ("hints = false\n", [])


def test_a_list_in_the_settings_may_take_several_lines(eunoe):
    write(
        eunoe.home, {"settings.toml": 'triggers = [\r\n  "til",  # mine\r\n  "house rule",\r\n]\r\nhints = false\r\n'}
    )
    assert settings.load_with_problems(str(eunoe.home)) == (
        settings.Settings(hints=False, triggers="til, house rule"),
        [],
    )


def test_meaning_reaches_the_end_of_a_long_memory_and_words_win_a_tie(meaning, here, tools):
    long = api.save(here, "Report", "Nothing of note was said here.\n" * 200 + "\n# Last\nPictures are resized.")
    ids = [api.save(here, word, word).memory.id for word in ("invoices", "facturas")]
    meaning("index")
    assert listed(tools("mem_search", query="thumbnails shrunk"))[0] == long.memory.id
    api.relate(here, *ids, "compatible")
    assert [listed(tools("mem_search", query=word))[0] for word in ("invoices", "facturas")] == ids


@pytest.mark.skipif(os.name == "nt", reason="Windows has no tabs in names")
def test_an_odd_line_among_the_folders_that_are_off_stops_no_other_folder(eunoe, shop, tmp_path):
    home, odd = str(eunoe.home), str(tmp_path.resolve() / "a\tb")
    os.mkdir(odd)
    write(eunoe.home, {"off": "/old/work\t# not since March\r\n"})
    opt_out.set_folder(home, odd, on=False)
    assert (opt_out.off_reason(home, odd), opt_out.off_reason(home, str(shop))) == (odd, None)
