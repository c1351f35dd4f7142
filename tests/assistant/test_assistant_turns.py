"""The cortex's turns: what the model is sent, and what happens when things go wrong."""

import json
import os

import pytest
from fake_services import KEY, NO_CREDIT, TOKEN, TOO_LONG, BlockedAnswer, Call, Refusal
from support import eventually

from eunoe.assistant.actors import cortex
from eunoe.system import clock


def cached(heard):
    """The request's blocks in the provider's order, up to its last mark; and all of them."""
    roles = [(message["role"], block) for message in heard.body["messages"] for block in message["content"]]
    blocks = [*(("", each) for each in heard.body["tools"] + heard.body["system"]), *roles]
    bare = [(role, {name: each[name] for name in each if name != "cache_control"}) for role, each in blocks]
    return bare[: max(number for number, (_, each) in enumerate(blocks, 1) if "cache_control" in each)], bare


def test_the_cached_prefix_stays_the_same_and_recall_is_never_kept(rig):
    rig.eunoe.save("Staging database port", "The staging database listens on port 6380, behind the bastion.")
    bot, model = rig.start()
    model.will("First.", "Second.", Call("agenda_list"), Call("list_files"), "Third.", "Fourth.")
    for text in (
        "Good morning",
        "Which port does the staging database listen on?",
        "And the staging database?",
        "Thanks",
    ):
        bot.ask(text)
        rig.skip(90)
    first, second, third, round_two, round_three, fourth = model.requests
    for earlier, later in [
        (first, second),
        (second, third),
        (third, round_two),
        (round_two, round_three),
        (third, fourth),
    ]:
        prefix = cached(earlier)[0]
        assert cached(later)[1][: len(prefix)] == prefix
    assert [cached(each)[0][-1][1]["text"] for each in (second, third, fourth)] == ["First.", "Second.", "Third."]
    assert first.body["tools"][-1]["cache_control"]["ttl"] == first.body["system"][-1]["cache_control"]["ttl"] == "1h"
    assert "cache_control" in round_two.blocks[-1]
    assert "bastion" in second.body["messages"][-1]["content"][0]["text"]
    assert "JST] Which port" in second.blocks[-1]["text"]
    assert "bastion" not in json.dumps(fourth.body)
    rig.wait_until_idle()
    assert {name.partition("-")[0] for name in rig.eunoe.files_holding("bastion")} == {"eunoe.db"}
    assert "75% from the cache" in bot.ask("/status")


def test_a_reply_does_not_wait_for_compaction_and_the_summary_is_short(rig):
    bot, model = rig.start(context_tokens=8000)
    model.will("Noted.", "Noted again.", "Quick.", "With the summary.")
    model.will(summary := BlockedAnswer("\n".join(f"line {n}" for n in range(50))), summary, actor="compaction")
    bot.ask("alpha " * 620)
    bot.ask("beta " * 620)
    summary.wait()
    assert bot.ask("Are you there?") == "Quick."
    summary.release.set()
    eventually(lambda: rig.sql("SELECT * FROM summaries"))
    bot.ask("And now?")
    assert ["line 29" in model.last.text, "line 30" in model.last.text, "alpha" in model.last.text] == [1, 0, 0]
    assert "Are you there?" in model.last.text


def test_overflow_drops_recall_first_then_old_turns_then_cuts_results_and_gives_up_after_three(rig):
    rig.eunoe.save("Staging database port", "The staging database listens on port 6380, behind the bastion.")
    bot, model = rig.start()
    (rig.workspace / "big").write_text("many words\n" * 3000)
    model.will("Hello.", Call("read_file", path="big"), TOO_LONG, TOO_LONG, TOO_LONG, TOO_LONG)
    model.will(Refusal(400, "No summary today"), actor="compaction")
    bot.ask("My first words")
    assert "does not fit the context" in bot.ask("Which port does the staging database listen on?")
    tries = model.requests_by()[2:]
    assert len(tries) == 4
    assert ["bastion" in each.text for each in tries] == [True, False, False, False]
    assert "My first words" in tries[0].text
    assert "My first words" not in tries[-1].text
    assert len(tries[-1].results[0]) < len(tries[0].results[0]) / 2


def test_a_failure_is_told_and_the_message_is_kept(rig):
    bot, model = rig.start()
    model.will(NO_CREDIT, Refusal(403, f"Not for {KEY}"), Refusal(429, "Slow"), Refusal(503, "Down"), "Paris.")
    assert "out of credit" in bot.ask("What is the capital of France?")
    assert KEY not in bot.ask("Again")
    assert len(model.requests) == 2
    assert bot.ask("Once more") == "Paris."
    assert "capital of France" in model.last.text


def test_a_follow_up_lets_an_effect_finish_and_skips_the_calls_behind_it(rig):
    bot, model = rig.start(batch_seconds=0)
    slow = Call("shell", command="touch began; until [ -e go ]; do sleep 0.02; done; echo once >> log")
    model.will([slow, Call("write_file", path="never", text="x")], "Changed course.")
    bot.says("Do both")
    eventually(lambda: approve(bot) or (rig.workspace / "began").exists())
    bot.says("Only the first")
    eventually(lambda: rig.sql("SELECT 1 FROM mail"))
    (rig.workspace / "go").touch()
    eventually(lambda: "Changed course." in bot.texts)
    assert (rig.workspace / "log").read_text() == "once\n"
    assert not (rig.workspace / "never").exists()
    assert "was not run" in model.last.results[1]


def approve(bot):
    """Where this machine has no sandbox."""
    for asked in [each for each in bot.sent() if "reply_markup" in each]:
        data = json.loads(asked.pop("reply_markup"))["inline_keyboard"][0][0]["callback_data"]
        bot.push(callback_query={"id": "1", "from": {"id": int(asked["chat_id"])}, "data": data})


def test_an_effect_that_is_cut_short_is_said_to_be_unknown(rig, monkeypatch):
    monkeypatch.setattr(cortex, "_GRACE", 0)
    bot, model = rig.start(batch_seconds=0)
    model.will(Call("shell", command="touch began; sleep 60"), "I will check.")
    bot.says("Do it")
    eventually(lambda: approve(bot) or (rig.workspace / "began").exists())
    bot.says("Hurry")
    eventually(lambda: "I will check." in bot.texts)
    assert "may have had its effect" in model.last.results[0]


@pytest.mark.parametrize(
    ("calls", "reason"),
    [
        ([Call("agenda_list")] * 4, "same calls"),
        (
            [Call("read_file", path=f"no{n}") for n in range(5)] + [Call("nonesuch"), Call("grep"), Call("mem_search")],
            "8 calls",
        ),
    ],
)
def test_a_turn_that_goes_nowhere_ends_with_a_checkpoint(rig, calls, reason):
    bot, model = rig.start()
    model.will(*calls, "This is how far I got.")
    assert bot.ask("Try") == "This is how far I got."
    assert reason in model.last.blocks[-1]["text"]


def test_stop_ends_the_turn_and_every_subagent_and_calls_no_model(rig):
    bot, model = rig.start()
    model.will(Call("spawn_actor", task="Dig"), thinking := BlockedAnswer(), "Yes.")
    model.will(digging := BlockedAnswer(), actor="subagent")
    bot.says("Go")
    thinking.wait()
    digging.wait()
    assert "subagent-1 [running] Dig" in bot.ask("/status")
    assert bot.ask("/STOP@eunoe_bot") == "Stopped."
    rig.wait_until_idle()
    assert bot.ask("/stop") == "Nothing is running."
    assert bot.ask("Did you stop?") == "Yes."
    assert [model.last.text.count(words) for words in ("spawn_actor", "stopped this turn", "killed")] == [1, 1, 1]


def test_the_model_can_be_changed_in_the_chat(rig, monkeypatch):
    rig.eunoe("config", "set", "llm_model", "anthropic:claude-sonnet-5-5")
    monkeypatch.delenv("EUNOE_LLM_MODEL")
    bot, model = rig.start()
    assert "cannot run the assistant's tools" in bot.ask("/model claude")
    assert "provider:model" in bot.ask("/model sonnet")
    assert "claude-haiku-4-5" in bot.ask("/model anthropic:claude-haiku-4-5")
    model.will("Hi.")
    bot.ask("/etc/hosts is a path, and no command")
    assert model.last.body["model"] == "claude-haiku-4-5"
    assert "claude-haiku-4-5" in (rig.eunoe.home / "settings.toml").read_text()


@pytest.mark.skipif(os.name == "nt", reason="needs sh, a pty or modes")
def test_secrets_reach_neither_the_model_nor_the_disk(rig):
    pasted, made = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8", "ghp_" + "z9Y8x7W6v5" * 3 + "u4T3s2"
    bot, model = rig.start()
    (rig.workspace / "notes").write_text(f"{TOKEN} {KEY}")
    model.will(
        [Call("read_file", path="notes"), Call("write_file", path="new", text=made)],
        held := BlockedAnswer(f"Use {made}"),
    )
    bot.says(f"Mine is {pasted}")
    held.wait()
    assert rig.eunoe.files_holding(made) == ["new"]
    held.release.set()
    assert bot.reply() == f"Use {made}"
    rig.wait_until_idle()
    assert rig.eunoe.files_holding(made) == ["new"]
    assert not rig.eunoe.files_holding(pasted)
    assert not any(secret in model.last.text for secret in (pasted, KEY, TOKEN[5:]))
    assert {path.stat().st_mode & 0o077 for path in (rig.eunoe.home / "assistant").glob("*")} == {0}


def test_history_days_also_ends_the_summary(rig, monkeypatch):
    monkeypatch.setenv("EUNOE_HISTORY_DAYS", "2")
    bot, model = rig.start()
    model.will("One.", TOO_LONG, "Two.", "Three.")
    model.will("They like quinces.", actor="compaction")
    bot.ask("I like quinces")
    bot.ask("And pears")
    rig.wait_until_idle()
    rig.skip(3 * clock.DAY)
    bot.ask("What do I like?")
    assert "quinces" not in model.last.text
    assert "pears" not in model.last.text


def test_the_conversation_goes_on_when_history_has_begun_anew(rig):
    bot, model = rig.start()
    rig.sql("INSERT INTO marks VALUES ('compacted 0', '900')")
    model.will("Noted.", "Quinces.")
    bot.ask("I like quinces")
    bot.ask("What do I like?")
    assert "I like quinces" in model.last.text


def test_stop_calls_off_what_came_before_it_and_not_what_comes_after(rig):
    bot, model = rig.start()
    model.will(thinking := BlockedAnswer(), "Tea it is.")
    bot.says("Order coffee")
    thinking.wait()
    bot.says_at_once("and cake", "/stop", "Order tea")
    assert [bot.reply(), bot.reply()] == ["Stopped.", "Tea it is."]
    assert "from user note stopped" in model.last.blocks[-2]["text"]
    assert "and cake" in model.last.blocks[-2]["text"]


def test_a_turn_that_was_compacted_away_is_recalled(rig):
    bot, model = rig.start()
    model.will("Noted.", TOO_LONG, "Hello.", "Under the fern.", "No idea.")
    model.will("Small talk.", actor="compaction")
    for text in (
        "The spare key is under the fern. " + "Much more was said. " * 200,
        "Lovely weather",
        "Where is the spare key?",
    ):
        bot.ask(text)
    assert "user] The spare key is under the fern" in model.last.blocks[-2]["text"]
    bot.ask("Who won the match yesterday?")
    assert "may bear on" not in model.last.text


def test_a_compatible_server_gets_the_same_start_each_turn(rig, monkeypatch):
    monkeypatch.setenv("EUNOE_LLM_MODEL", "openai:local")
    heard = []

    def answer(path, headers, raw):
        heard.append(json.loads(raw)["messages"])
        call = {"id": "0", "type": "function", "function": {"name": "list_files", "arguments": "{" * (len(heard) - 1)}}
        said = {"role": "assistant"} | ({"tool_calls": [call]} if len(heard) < 3 else {"content": "Done."})
        choice = {"index": 0, "finish_reason": "stop", "message": said}
        return 200, {"id": "1", "object": "chat.completion", "created": 1, "model": "local", "choices": [choice]}

    rig.model.answer = answer
    bot, _ = rig.start()
    assert [bot.ask(text) for text in ("One", "Two", "Three")] == ["Done."] * 3
    results = {each["tool_call_id"]: each["content"] for each in heard[2] if each["role"] == "tool"}
    assert ["not a JSON object" in result for result in results.values()] == [False, True]
    assert heard[4][:3] == heard[3][:3]
