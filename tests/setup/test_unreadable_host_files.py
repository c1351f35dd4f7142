"""A host's file that cannot be read at a fair cost stops set-up with its name, and nothing is written."""

import os

import pytest
import resource_limits

TEXTS = {
    "deep JSON": ("claude-code", ".claude/settings.json", '{"a":' * 5000),
    "a long number": ("claude-code", ".claude/settings.json", '{"a":' + "1" * 5000 + "}"),
    "deep TOML": ("codex", ".codex/config.toml", "a = " + "[" * 5000),
}


@pytest.mark.parametrize("kind", [*TEXTS, *resource_limits.SPECIAL_FILES])
def test_set_up_names_a_file_that_is_past_reading(user_home, kind):
    host, name, text = TEXTS.get(kind, ("claude-code", ".claude/settings.json", ""))
    (path := user_home / name).parent.mkdir()
    path.write_text(text) if text else resource_limits.SPECIAL_FILES[kind](path)
    done = resource_limits.run("eunoe", "setup", host)
    assert (done.returncode > 0, "Traceback" in done.stderr, os.listdir(path.parent)) == (True, False, [path.name])
    assert path.name in done.stderr
