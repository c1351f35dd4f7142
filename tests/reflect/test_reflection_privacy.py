"""What the user drops, switches off or erases reaches no model, and does not come back."""

import pytest
import transcripts
from conversation_builder import CAUSE, RULE, TALK, new

from eunoe.system import clock


def test_what_is_dropped_is_never_read_even_if_it_could_not_be(me, model):
    path = me.talk()
    path.rename(broken := path.with_suffix(".jsonl.zst"))
    me.event("PostCompact", transcript_path=str(broken))
    assert "eunoe inbox drop s1" in me.refused("reflect")
    assert "--all" in me.refused("inbox", "drop")
    assert "Put options after" in me.refused("inbox", "--project", "other", "drop", "--all")
    me("inbox", "drop", "s1")
    broken.unlink()
    me.talk([*TALK, ("user", "Then this was said"), ("user", "And this came later")])
    me("reflect")
    assert ("came later" in model.requests[0].text, CAUSE in model.requests[0].text) == (True, False)


@pytest.mark.parametrize("how", ["capture", "off", "was off", "off for a turn", "forgotten", "erased", "expired"])
def test_what_the_user_keeps_from_eunoe_reaches_no_model(me, model, work, monkeypatch, how):
    me.set(reflect="on")
    me.talk(start=clock.now() - 3 * clock.DAY)
    if how in ("capture", "expired"):
        me.set(**{"capture_prompts": "off"} if how == "capture" else {"prompt_days": 1})
    elif how in ("off", "was off"):
        me("off")
        me("on" if how == "was off" else "off")
    elif how == "off for a turn":
        with monkeypatch.context() as patch:
            patch.setenv("EUNOE_OFF", "1")
            me.event("Stop")
    elif how == "forgotten":
        me("session", "delete", "s1", "--apply", "--yes")
    else:
        me("delete", me.save("Both", f"{RULE}\n{CAUSE}"), "--hard", "--yes")
    me.talk()
    work()
    me.run("reflect")
    assert (model.requests, me.waiting()) == ([], []), "nor does it stay due"


@pytest.mark.parametrize("how", ["off", "no prompts", "no home yet", "forked"])
def test_what_was_said_unheard_stays_out_when_the_session_is_resumed(me, model, monkeypatch, later, how):
    start, aside = clock.now() - 60, me.home.with_name("aside")
    if how in ("off", "no prompts"):
        me.talk([], start=start, ending=None)
    with monkeypatch.context() as patch:
        patch.setenv(*(("EUNOE_CAPTURE_PROMPTS", "off") if how == "no prompts" else ("EUNOE_OFF", "1")))
        if how == "no home yet":
            me.home.rename(aside)
        later(5)
        me.event("UserPromptSubmit", "parent" if how == "forked" else "s1", prompt=RULE)
        if how == "no home yet":
            assert not me.home.exists()
            aside.rename(me.home)
    later(55)
    path = transcripts.write(
        me.home.parent, "claude-code", me.folder, [*TALK, ("user", "What came later?")], "s1", start
    )
    me.event("UserPromptSubmit", prompt="What came later?")
    me.event("PostCompact", transcript_path=str(path))
    me("reflect")
    assert [word in model.requests[0].text for word in ("pnpm", "ledger", "came later")] == [False, False, True]


def test_the_notes_of_unheard_sessions_do_not_pile_up(me, monkeypatch, later):
    monkeypatch.setenv("EUNOE_OFF", "1")
    me.event("Stop", "old")
    later(91 * clock.DAY)
    me.event("Stop", "new")
    (note,) = (me.home / "off.sessions").glob("*.off")
    first = note.read_text()
    for _ in range(2):
        me.event("Stop", "new")
    assert [each.read_text() for each in (me.home / "off.sessions").glob("*.off")] == [first]


def test_what_is_forgotten_while_the_model_thinks_does_not_come_back(me, eunoe, model):
    me.talk()
    model.answers.append(lambda: eunoe("session", "delete", "s1", "--apply", "--yes") and [new()])
    assert "forgotten meanwhile" in me("reflect")
    assert me.files_holding("ledger lock") == []


@pytest.mark.parametrize(
    "how",
    [("delete", 1, "--hard"), ("session", "delete", "s1", "--apply"), ("projects", "delete", "shop", "--apply")],
)
def test_erasing_reaches_the_inbox_the_log_and_their_backups(me, model, how):
    me.talk()
    model.says(
        new(quote="the queue worker holds"), new(f"Look:\n{CAUSE}", RULE), new(CAUSE + " Yes.", "was never said")
    )
    assert [edit["state"] for edit in me.edits()] == ["applied", "waiting", "refused"]
    me("backup")
    me(*how, "--yes")
    assert (me.files_holding("queue worker"), me.json("inbox", "--all-projects")["edits"]) == ([], [])
