"""Whatever has become of a file in `.git`, a save works and keeps none of it."""

import json

import pytest
import resource_limits

DAMAGE = resource_limits.SPECIAL_FILES | {
    "zeros": lambda path: path.write_bytes(bytes(9)),
    "a word": lambda path: path.write_text("a"),
}


@pytest.mark.parametrize("kind", DAMAGE)
def test_a_save_outlives_a_damaged_file_of_gits(eunoe, shop, kind):
    for name in ("commondir", "refs/heads/main", "packed-refs"):
        (shop / ".git" / name).unlink(missing_ok=True)
        DAMAGE[kind](shop / ".git" / name)
    done = resource_limits.run("eunoe", "save", "Title", "Text", "--json")
    assert (done.stderr, bool(json.loads(done.stdout)["commit"])) == ("", False)
