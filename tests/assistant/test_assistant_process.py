"""The real process, between stand-ins. It is slow to start, so each test is a story of several checks."""

import json
import os
import time

from fake_services import KEY, OWNER, STRANGER, TOKEN, TOO_LONG, BlockedAnswer, Call, Process
from support import eventually


def test_a_day_on_telegram(rig):
    eunoe, bot, model = rig.eunoe, rig.bot, rig.model
    eunoe.save("Staging database port", "The staging database listens on port 6380.")
    with Process() as process:
        assert "already running" in eunoe.refused("assistant", "chat")

        # A stranger, and an allowed user in a group, get nothing.
        bot.says("What is the staging database port?", user=STRANGER)
        bot.says("Hello all", chat={"id": -5, "type": "group"})

        # It recalls what a coding agent saved, in one call of the model.
        model.will("It is **6380**.")
        assert bot.ask("Which port does the staging database listen on?") == "It is 6380."
        assert len(model.requests) == 1
        assert "#1 [discovery, just now, shop]" in model.last.text
        assert json.loads(bot.sent()[0]["entities"]) == [{"type": "bold", "offset": 6, "length": 4}]
        assert eventually(lambda: bot.sent("sendChatAction"))

        # A delegated task, whose result meets a 429.
        model.will(
            work := BlockedAnswer(Call("write_file", path="plan.md", text="Kyoto")),
            "The plan is in plan.md.",
            actor="subagent",
        )
        model.will(Call("spawn_actor", task="Plan the trip"), "I am on it.", "Your plan is ready.")
        assert bot.ask("Plan my trip") == "I am on it."
        bot.refuse("sendMessage", 429, retry_after=1)
        work.release.set()
        assert bot.reply() == "Your plan is ready."
        assert bot.sent()[-1]["at"] - bot.sent("refused sendMessage")[0]["at"] >= 1
        assert model.last.text.count("The plan is in plan.md.") == 1
        assert (rig.workspace / "plan.md").read_text() == "Kyoto"

        # Follow-ups interrupt, and are answered together.
        model.will(slow := BlockedAnswer(), "Sushi for three at eight.")
        bot.says("Book a table")
        slow.wait()
        bot.says_at_once("for three", "at eight")
        assert bot.reply() == "Sushi for three at eight."
        slow.release.set()
        assert [model.last.text.count(words) for words in ("Book a table", "for three", "at eight")] == [1, 1, 1]

        # The provider finds the prompt too long.
        model.will(TOO_LONG, "Still here.")
        model.will(*["They asked about a port."] * 3, actor="compaction")
        assert bot.ask("Anything else?") == "Still here."
        assert "They asked about a port." in model.last.text
        assert "Which port" not in model.last.text
        assert eunoe.json("history", "search", "staging port", "--all-projects")["results"]

        # Another program takes the bot.
        bot.refuse("getUpdates", 409, 3, f"Conflict: terminated by other getUpdates request for {TOKEN}")
        log = process.stdout.read()
        assert process.wait() == 1
    assert "Something else is taking this bot's messages" in log
    assert f"Ignored user {STRANGER}" in log
    assert len(bot.texts) == 5
    assert {each["chat_id"] for each in bot.sent()} == {str(OWNER)}
    for secret in (TOKEN.partition(":")[2], KEY):
        assert secret not in log + json.dumps(model.requests)
        assert not eunoe.files_holding(secret)
    assert "Traceback" not in log


def test_a_kill_in_mid_turn_loses_no_message_and_repeats_no_effect(rig):
    bot, model, ledger = rig.bot, rig.model, rig.workspace / "ledger"
    stored_when_confirmed = []
    bot.on_confirm = lambda: stored_when_confirmed.append(rig.sql("SELECT count(*) FROM updates")[0][0])
    pay = Call("edit_file", path="ledger", old="END", new="paid END")
    with Process() as process:
        ledger.write_text("END")
        model.will(Call("read_file", path="ledger"), research := BlockedAnswer(), actor="subagent")
        remind = Call("agenda_add", text="Water the plants", in_minutes=60)
        model.will([remind, Call("spawn_actor", task="Compare the flights"), pay], last := BlockedAnswer())
        update = bot.says("Pay the bill, compare flights and remind me of the plants")
        last.wait()
        research.wait()
        eventually(lambda: not bot.updates)
        process.kill()
    assert stored_when_confirmed == [1]
    assert ledger.read_text() == "paid END"
    assert not bot.texts

    rig.sql("UPDATE agenda SET due_at = ?", time.time() + 1)
    bot.updates.append(update)  # as if its confirmation had been lost too
    model.will(pay, "The bill is paid.", "The 9:40 is best.")
    model.will(research := BlockedAnswer("Take the 9:40."), actor="subagent")
    with Process() as process:
        eventually(lambda: "The bill is paid." in bot.texts)
        assert "not run again" in model.last.results[-1]
        assert model.last.text.count("Pay the bill") == 1
        research.release.set()
        eventually(lambda: len(bot.texts) == 4)
        rig.wait_until_idle()
        process.terminate()
        assert process.wait() == 0
    assert ledger.read_text() == "paid END"
    assert len(model.requests_by("subagent")[-1].results) == 1  # it went on from where it was
    restarted = "I stopped without warning, and have started again. Unfinished work goes on."
    assert sorted(bot.texts) == [restarted, "Reminder: Water the plants", "The 9:40 is best.", "The bill is paid."]
    assert not rig.sql("SELECT 1 FROM agenda UNION ALL SELECT 1 FROM steps")


def test_chat_needs_only_a_model_and_reads_a_message_from_each_line(rig, monkeypatch):
    for name in [name for name in os.environ if name.startswith("TELEGRAM")]:
        monkeypatch.delenv(name)

    def slowly():
        time.sleep(0.5)
        return "Found it."

    rig.model.will("Hello \x1b[2J there.", Call("spawn_actor", task="Look"), "Looking.", "It is found.")
    rig.model.will(slowly, actor="subagent")
    rig.sql("INSERT INTO agenda VALUES (1, 0, 'reminder', 'Pill', '', 'never', 4e9, 0)")
    done = rig.eunoe.run("assistant", "chat", "--json", stdin="\ufeffHi\r\n\r\n/model\r\nFind it")
    assert (done.returncode, "Reminders come only while" in done.stderr) == (0, True)
    texts = [json.loads(line)["text"] for line in done.stdout.splitlines()]
    assert texts[0] == "Hello [2J there."
    assert "claude-sonnet-5-5" in texts[1]
    assert texts[2:] == ["Looking.", "It is found."]
    assert not rig.bot.calls
