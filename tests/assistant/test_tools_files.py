"""The list of tools, and those that work on files."""

import json
import os
import re
import subprocess
import sys

import pytest
import toolboxes
from pydantic_ai import Agent
from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import FunctionModel

from eunoe.assistant.tools import confined_files, files, result_format, toolset
from eunoe.errors import Invalid

posix = pytest.mark.skipif(os.name == "nt", reason="It plants links and FIFOs.")


@pytest.fixture
def toolbox(tmp_path):
    with toolboxes.opened(tmp_path) as opened:
        yield opened


@pytest.fixture
def secret(tmp_path):
    (tmp_path / "outside").mkdir()
    (path := tmp_path / "outside" / "key").write_text("SECRET")
    return path


def test_the_tools_keep_their_order_and_cost_little(tmp_path, toolbox):
    with toolboxes.opened(tmp_path, exa_key="key") as all_:
        assert " ".join(all_.tools) == (
            "read_file write_file edit_file list_files grep shell send_file fetch_page web_search "
            "browser_open browser_read browser_act"
        )
        told = [(each.name, each.description, each.tool_def.parameters_json_schema) for each in all_.tools.values()]
    assert len(json.dumps(told, separators=(",", ":"))) < 3100
    assert set(all_.tools) - set(toolbox.tools) == {"web_search"}
    assert set(all_.tools) > toolset.HAS_NO_EFFECT


def test_nothing_heavy_is_loaded_before_it_is_used():
    script = (
        "import sys, eunoe.assistant.tools.toolset; "
        "print(*{'playwright', 'aiohttp', 'regex', 'psutil'} & {*sys.modules})"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == ""


def test_an_agent_reads_a_failure_and_carries_on(toolbox):
    def model(messages, _):
        call = ToolCallPart("read_file", {"path": "none.txt"})
        return ModelResponse([call if len(messages) == 1 else TextPart(messages[-1].parts[0].content)])

    answer = toolbox.run(Agent(FunctionModel(model), tools=list(toolbox.tools.values())).run("Go"))
    assert answer.output.startswith("Error: There is no none.txt")


def test_a_workspace_that_holds_the_assistants_own_files_is_refused(toolbox, tmp_path):
    with pytest.raises(Invalid, match="folder of its own"):
        toolbox.run(toolset.open_tools(toolbox.context._replace(workspace=tmp_path)).__aenter__())


def test_a_file_is_written_found_edited_and_sent(toolbox):
    assert toolbox("write_file", "notes/día.md", "# Plan\nBuy milk\n") == "Wrote 16 bytes."
    assert (toolbox("list_files"), toolbox("list_files", "notes")) == ("notes/", "día.md (16 bytes)")
    assert (
        toolbox("grep", "buy", glob="**/*.md") == toolbox("grep", "Buy", "notes/día.md") == "notes/día.md:2: Buy milk"
    )
    assert toolbox("grep", "BUY") == toolbox("grep", "buy", glob="*.py") == "No matches."
    assert toolbox("edit_file", "notes/día.md", "milk", "tea") == "Edited."
    assert toolbox("read_file", str(toolbox.workspace / "notes/día.md"), 2) == "Buy tea"
    assert toolbox("send_file", "notes/día.md", "Here") == "Sent."
    [(copy, caption)] = toolbox.sent
    assert (copy.name, copy.read_text(), caption) == ("día.md", "# Plan\nBuy tea\n", "Here")
    assert not copy.is_relative_to(toolbox.workspace)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_an_edit_keeps_a_file_as_it_was_saved(toolbox, encoding, end):
    (path := toolbox.workspace / "a").write_bytes(f"café{end}\ttwo{end}three{end}".encode(encoding))
    path.chmod(0o700)
    assert toolbox("read_file", "a") == "café\n\ttwo\nthree"
    toolbox("edit_file", "a", "café\n\ttwo", "thé\n2")
    assert (path.read_bytes(), os.access(path, os.X_OK)) == (f"thé{end}2{end}three{end}".encode(encoding), True)


def test_a_file_in_another_encoding_is_named_as_such_and_left_as_it_is(toolbox):
    (path := toolbox.workspace / "a").write_bytes(saved := "чай: two".encode("cp1251"))
    assert "not saved as UTF-8" in toolbox("read_file", "a")
    assert "not saved as UTF-8" in toolbox("edit_file", "a", "two", "2")
    assert "not UTF-8" in toolbox("grep", "чай")
    assert path.read_bytes() == saved


@pytest.mark.parametrize(("old", "said"), [("aa", "more than once"), ("b", "not in"), ("", "not in")])
def test_an_edit_that_is_unclear_changes_nothing(toolbox, old, said):
    toolbox("write_file", "a", "aaa")
    assert (said in toolbox("edit_file", "a", old, "x"), toolbox("read_file", "a")) == (True, "aaa")


def test_edits_at_once_are_all_kept(toolbox):
    toolbox("write_file", "a", "".join(f"<{n}>" for n in range(30)))
    toolbox.together(*(("edit_file", "a", f"<{n}>", "x") for n in range(30)))
    assert toolbox("read_file", "a") == "x" * 30


@pytest.mark.parametrize("width", [1, 700])
def test_following_the_notes_reads_all_of_a_long_file(toolbox, width):
    lines = [f"{n} " + "x" * width for n in range(2500)]
    toolbox("write_file", "a", "\n".join(lines))
    read, part = [], toolbox("read_file", "a")
    while more := re.search(r"\n\[[\d,]+ more. Call again with line=(\d+).\]$", part):
        assert len(part) < result_format.MAX_RESULT + 100
        read += part[: more.start()].split("\n")
        part = toolbox("read_file", "a", int(more[1]))
    assert read and read + part.split("\n") == lines


def test_what_is_too_much_or_no_text_says_so(toolbox, monkeypatch):
    toolbox("write_file", "wide", "x" * 100_000 + "needle")
    assert toolbox("read_file", "wide").endswith("x\n[This line has 100,006 characters. Use the shell for the rest.]")
    assert toolbox("grep", "needle") == f"wide:1: {'x' * 150}needle"
    toolbox("write_file", "many", "hay\n" * 1000)
    assert toolbox("grep", "hay").endswith("many:200: hay\n[There may be more. Narrow the pattern, path or glob.]")
    (toolbox.workspace / "binary").write_bytes(b"\0needle")
    assert "is not text" in toolbox("read_file", "binary")
    assert "Not searched: 1 file" in toolbox("grep", "needle")
    assert "not a regular expression" in toolbox("grep", "(")
    assert "There is no none" in toolbox("grep", "x", "none")
    monkeypatch.setattr(files, "MAX_BYTES", 1000)
    assert "the limit is 1,000" in toolbox("read_file", "wide")


def test_a_pattern_that_would_never_finish_is_stopped(toolbox, monkeypatch):
    monkeypatch.setattr(files, "SEARCH_SECONDS", 0.1)
    toolbox("write_file", "a", "a" * 200 + "!")
    assert "Stopped after" in toolbox("grep", "(a|aa)+$")


def every_way(toolbox, path):
    calls = [("read_file", path), ("write_file", path, "x"), ("edit_file", path, "SECRET", "x"), ("send_file", path)]
    return [toolbox(*each) for each in calls]


@posix
@pytest.mark.parametrize("path", ["../outside/key", "{secret}", "link", "folder/key", "folder/new", "loop", "a\0", "."])
def test_no_path_leads_out(toolbox, secret, path):
    for name, target in {"link": secret, "folder": secret.parent, "loop": "loop"}.items():
        (toolbox.workspace / name).symlink_to(target)
    assert all(each.startswith(result_format.FAILED) for each in every_way(toolbox, path.format(secret=secret)))
    assert (toolbox("grep", "secret"), "outside" in toolbox("list_files", "folder")) == ("No matches.", True)
    assert (secret.read_text(), os.listdir(secret.parent), toolbox.sent) == ("SECRET", ["key"], [])


@posix
@pytest.mark.parametrize("path", ["folder/key", "link"])
def test_a_link_planted_after_the_check_is_not_followed(toolbox, secret, monkeypatch, path):
    inside, planted = confined_files.ConfinedFolder.inside, toolbox.workspace / path.partition("/")[0]

    def raced(self, path):
        planted.unlink(missing_ok=True)
        checked = inside(self, path)
        planted.symlink_to(secret if path == "link" else secret.parent)
        return checked

    monkeypatch.setattr(confined_files.ConfinedFolder, "inside", raced)
    assert all(each.startswith(result_format.FAILED) for each in every_way(toolbox, path))
    assert (secret.read_text(), toolbox.sent) == ("SECRET", [])


@posix
def test_a_fifo_holds_nothing_up_and_a_link_within_works(toolbox):
    os.mkfifo(toolbox.workspace / "pipe")
    assert all("special file" in each for each in every_way(toolbox, "pipe"))
    (toolbox.workspace / "link").symlink_to("real")
    toolbox("write_file", "link", "text")
    assert toolbox("list_files") == "link (link)\npipe (special)\nreal (4 bytes)"
    assert toolbox("grep", "text").startswith("real:1: text\n[Not searched: 1 file")
