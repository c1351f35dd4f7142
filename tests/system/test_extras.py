"""The extras, and what an installation needs of the Python that it runs on."""

import os
import sys
import tomllib
from importlib import metadata, util
from pathlib import Path

import pytest
from support import eventually, write

from eunoe.errors import Invalid, Unavailable
from eunoe.setup import bytecode, update
from eunoe.system import extras, jobs

PROJECT = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text("utf-8"))["project"]
NEEDS = (
    "click",
    "quokka[fur]>=2; extra == 'llm'",
    "wombat; extra == 'server'",
    "kiwi; sys_platform == 'plan9' and extra == 'server'",
    "numbat; python_version >= '3'",
)


@pytest.fixture
def package(tmp_path, monkeypatch):
    """Records a package as installed, ahead of the real ones."""

    def record(name, *needs, offers=()):
        lines = [f"Name: {name}", "Version: 1", *(f"Requires-Dist: {each}" for each in needs)]
        lines += [f"Provides-Extra: {each}" for each in offers]
        write(tmp_path, {f"site/{name}-1.dist-info/METADATA": "\n".join(lines)})
        metadata.MetadataPathFinder().invalidate_caches()

    record("eunoe", *NEEDS, offers=("dev", "llm", "server"))
    origin = '{"url": "https://example.com/e.git", "vcs_info": {"vcs": "git"}}'
    write(tmp_path, {"site/eunoe-1.dist-info/direct_url.json": origin})
    monkeypatch.syspath_prepend(tmp_path / "site")
    return record


def test_a_missing_extra_gives_a_command_for_this_installation(monkeypatch):
    extras.require("llm", "Reflection", "click")
    with pytest.raises(Unavailable, match=r"^Reflection needs .* with: eunoe update --add llm$"):
        extras.require("llm", "Reflection", "click", "no_such.module")
    monkeypatch.setenv("PATH", "")
    with pytest.raises(Unavailable) as error:
        extras.require("llm", "Reflection", "no_such")
    assert sys.executable in str(error.value)


@pytest.mark.parametrize(
    ("extra", "module", "command"),
    [
        ("llm", "openai", ("login", "openai")),
        ("assistant", "pydantic_ai", ("assistant", "chat")),
        ("server", "psycopg_pool", ("cloud", "serve")),
    ],
)
def test_a_command_names_the_extra_that_it_lacks(eunoe, tmp_path, extra, module, command):
    write(tmp_path, {"hiding/sitecustomize.py": f"import sys; sys.modules[{module!r}] = None"})
    assert f"eunoe update --add {extra}" in eunoe.at(PYTHONPATH=str(tmp_path / "hiding")).refused(*command)


def test_the_help_names_every_extra(eunoe):
    assert all(name in eunoe("update", "--help") for name in PROJECT["optional-dependencies"].keys() - {"dev"})
    assert "no extra 'lmm'" in eunoe.refused("update", "--add", "lmm")


def test_names_are_read_as_people_type_them(package):
    assert update.parse_extras("LLM, server,") == ["llm", "server"]
    for text in ("", "dev", "llm,--pre"):
        with pytest.raises(Invalid, match="Choose from llm, server"):
            update.parse_extras(text)


def test_an_extra_is_added_without_naming_eunoe(package):
    assert update.add_extras_command(["llm", "server"])[-2:] == ["quokka[fur]>=2", "wombat"]


def test_an_update_asks_again_for_the_extras_that_are_whole(package):
    package("wombat")
    package("quokka", "fleece; extra == 'fur'")
    assert update.plan().commands[-1][-3:] == ["update", "--add", "server"]
    package("fleece")
    assert update.installed_extras() == ["llm", "server"]


def test_uv_is_told_of_every_extra_and_never_made_to_drop_a_package(package, tmp_path, monkeypatch):
    package("wombat")
    monkeypatch.setattr(sys, "prefix", str(tmp_path))
    write(tmp_path, {"uv-receipt.toml": '[tool]\nrequirements = [{name = "eunoe"}]\npython = "3.13"'})
    target = "eunoe[llm,server] @ git+https://example.com/e.git"
    assert update.add_extras_command(["llm"]) == ["uv", "tool", "install", "--python", "3.13", target]
    write(tmp_path, {"uv-receipt.toml": '[tool]\nrequirements = [{name = "eunoe"}, {name = "theirs"}]'})
    with pytest.raises(Unavailable, match="Add them to this command"):
        update.add_extras_command(["llm"])


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no posix_spawn")
def test_background_work_starts_on_a_python_whose_spawn_cannot_start_a_session(tmp_path, monkeypatch):
    def refuse(*_, **__):
        raise NotImplementedError("posix_spawn: setsid unavailable on this platform")

    write(tmp_path, {"work.py": "import os, sys; os.getsid(0) == os.getpid() and os.mkdir(sys.argv[1])"})
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.setattr(os, "posix_spawn", refuse)
    jobs.spawn("work", str(tmp_path / "done"))
    eventually((tmp_path / "done").exists)


def test_set_up_compiles_the_server_for_an_installer_that_compiled_nothing(eunoe, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "pycache_prefix", str(tmp_path / "compiled"))
    assert bytecode.is_missing()
    eunoe.at(PYTHONPYCACHEPREFIX=sys.pycache_prefix, PYTHONDONTWRITEBYTECODE="1")("setup", "pi")
    assert not bytecode.is_missing()
    sources = {name: util.find_spec(name).origin for name in ("mcp", "onnxruntime", "onnx")}
    assert [name for name in sources if os.path.exists(util.cache_from_source(sources[name]))] == ["mcp", "onnxruntime"]
