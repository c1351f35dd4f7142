"""A `<private>` that is never closed costs no text in silence, and none is stored against it."""

import json

import pytest
from support import write

from eunoe.errors import Invalid

OPEN = "The log prints <private> for strings.\n\nZanzibar is the fix."
NOTE = "a private tag is never closed"


def test_a_save_an_edit_and_an_ingest_are_refused_with_the_way_out(eunoe, tools):
    id = eunoe.save("Logging", "Plain text.")
    for command in (
        ("save", "Logging", OPEN),
        ("save", "Prints <private>", "Zanzibar"),
        ("edit", id, "--replace", "Plain", OPEN),
    ):
        assert "line 1 and never closes it. Add `</private>`" in eunoe.refused(*command)
    assert "never closes" in eunoe.refused("ingest", "-", stdin=f"remember this: {OPEN}")
    for tool, arguments in (
        ("mem_save", {"title": "Logging"}),
        ("mem_update", {"id": id}),
        ("mem_session_summary", {}),
        ("mem_capture_passive", {}),
    ):
        with pytest.raises(Invalid, match="never closes"):
            tools(tool, content=OPEN, **arguments)
    assert eunoe.files_holding("Zanzibar") == []
    assert eunoe.json("stats")["memories"] == 1


def test_the_way_out_works(eunoe):
    mentioned = OPEN.replace("<private>", "`<private>`")
    assert eunoe.json("show", eunoe.save("Logging", mentioned))["content"] == mentioned


@pytest.mark.parametrize(
    ("event", "field"),
    [("UserPromptSubmit", "prompt"), ("Stop", "last_assistant_message"), ("PostCompact", "compact_summary")],
)
def test_what_a_hook_hears_is_hidden_to_the_end_and_says_so(eunoe, event, field):
    eunoe.hook(event, **{field: OPEN})
    assert eunoe.files_holding(NOTE)
    assert eunoe.files_holding("Zanzibar") == []


def test_a_turn_of_history_is_hidden_to_the_end_and_says_so(eunoe, tmp_path):
    turn = {"id": "1", "session": "a", "speaker": "user", "text": OPEN, "created_at": "2026-01-01"}
    write(tmp_path, {"turns.jsonl": json.dumps(turn)})
    eunoe("history", "import", tmp_path / "turns.jsonl")
    assert NOTE in eunoe.json("history", "search", "log prints")["results"][0]["snippet"]
    assert eunoe.files_holding("Zanzibar") == []


def test_an_import_names_what_it_leaves_out(eunoe, tmp_path):
    index = "## Logging\n\nIt prints <private> here.\n\n## Plans\n\nZanzibar."
    write(tmp_path / "notes", {"log.md": OPEN, "MEMORY.md": index, "tea.md": "Green."})
    said = eunoe("import", tmp_path / "notes")
    assert "never closes" in said and "log.md" in said and "MEMORY.md" in said
    assert eunoe.json("stats")["memories"] == 1
    write(tmp_path, {"rows.jsonl": json.dumps({"title": "Logging", "content": OPEN})})
    assert "never closes" in eunoe.refused("import", tmp_path / "rows.jsonl")
    assert eunoe.files_holding("Zanzibar") == []


def test_a_span_holds_across_the_sections_that_an_import_cuts_apart(eunoe, tmp_path):
    text = "## Tea\n\nGreen. <private>\n\n## Plans\n\nZanzibar.\n\n## More\n\nQuokka.</private>\n\n## Cake\n\nLemon."
    write(tmp_path / "notes", {"MEMORY.md": text})
    eunoe("import", tmp_path / "notes")
    assert eunoe.found("lemon") and eunoe.found("green")
    assert eunoe.files_holding("Zanzibar") == eunoe.files_holding("Quokka") == []


def test_a_memory_file_edited_by_hand_tells_the_agent_and_the_user(eunoe):
    write(eunoe.home / "files", {"system/rules.md": f"---\ndescription: rules\n---\nUse tabs.\n{OPEN}\n"})
    briefing = eunoe.hook("SessionStart")
    assert "Use tabs." in briefing and NOTE in briefing and "Zanzibar" not in briefing
    assert "line 5 is never closed" in " ".join(eunoe.run("doctor").stdout.split())


def test_a_tool_cannot_write_one_into_a_memory_file(tools):
    with pytest.raises(Invalid, match="never closes"):
        tools("mem_file", command="create", path="log.md", text=OPEN, description="Logging", reason="To keep")


def test_the_code_index_names_a_file_that_it_leaves_out(eunoe, shop):
    code = 'HIDDEN = "shown as <private> in logs"\ndef walrus(): pass\n'
    write(shop, {"notes.md": OPEN, "log.py": code})
    said = eunoe("code", "search", "walrus Zanzibar")
    assert f"Not covered: notes.md ({NOTE})" in said
    assert "def walrus" in said and "is the fix" not in said
