"""Telegram's rules: lengths, markup, files and buttons; and the settings without which it does not start."""

import base64
import json
import os
import select
import subprocess

import pytest
from fake_services import KEY, OWNER, PARTNER, STRANGER, TOKEN, Call, Refusal
from support import eventually

from eunoe.assistant import config, shell_approval
from eunoe.assistant.frontends import telegram_markup
from eunoe.assistant.tools import sandbox
from eunoe.errors import Invalid
from eunoe.system import clock


def test_a_long_reply_is_split_and_goes_on_from_where_telegram_failed(rig):
    bot, model = rig.start()
    code = "".join(f"x_{n} = '🐢' * 2 < 3\n" for n in range(500))
    model.will(
        f"See:\n```python\n{code}```\n" + "🐢" * 3000, "**Bold** Vec<String> 2*3*4 a || b || c\n\n<div>x</div>", "Back."
    )
    bot.refusals["sendMessage"] = Second([(502, b"<html>Bad Gateway</html>")])
    bot.says("Show me")
    eventually(lambda: "".join(bot.texts).count("🐢") >= 3500)
    assert "".join("".join(bot.texts).split()) == "".join(f"See:{code}{'🐢' * 3000}".split())
    assert json.loads(bot.sent()[1]["entities"])[0]["type"] == "pre"
    assert len(bot.sent("refused sendMessage")) == 1

    bot.refusals.clear()
    bot.refuse("sendMessage", 400, description="Bad Request: can't parse entities")
    bot.says("Again")
    eventually(lambda: bot.texts[-1] == "Bold Vec<String> 2*3*4 a || b || c\n\n<div>x</div>")
    assert "entities" not in bot.sent()[-1]

    bot.refuse("getUpdates", 409)  # as when the last process has only just ended
    bot.push(message={"unheard": "of"})
    bot.says("Still there?")
    eventually(lambda: bot.texts[-1] == "Back.")


class Second(list):
    """Refusals that let one request through first."""

    asked = 0

    def __bool__(self):
        self.asked += 1
        return self.asked > 1 and len(self) > 0


def test_markup_keeps_pythons_names_and_only_links_that_telegram_takes():
    ((text, entities),) = telegram_markup.split_markdown(
        "Fix __init__.py: [here](https://a.test/__init__.py?a||b), [plan](plan.md)"
    )
    assert text == "Fix __init__.py: here, plan"
    assert [each.url for each in entities] == ["https://a.test/__init__.py?a||b"]


def test_a_reminder_waits_for_a_user_who_cannot_be_reached_and_a_refused_piece_costs_no_other(rig):
    rig.sql("INSERT INTO agenda VALUES (1, 0, 'reminder', 'Pill', '', 'never', 1, 0)")
    rig.bot.refuse("sendMessage", 400, description="Bad Request: chat not found")
    rig.bot.refuse("sendMessage", 403, description="Forbidden: bot was blocked by the user")
    bot, model = rig.start()
    eventually(lambda: len(bot.sent("refused sendMessage")) == 2)
    assert bot.ask("/start").endswith("Pill")
    assert "/status" in bot.reply()

    bot.refuse("sendMessage", 400)
    model.will("a" * 4000 + "\n" + "b" * 4000)
    assert bot.ask("Say a lot") == "b" * 4000


def test_only_an_edit_that_changes_the_words_is_heard_and_a_late_message_says_its_time(rig):
    bot, model = rig.start()
    model.will("Paid.", "Here.", "Changed.", "That has passed.")
    order, place = bot.message("Pay 10"), bot.message(location={})
    for message in (order, place):
        bot.push(message=message)
        bot.reply()
    old = bot.message("Pay 99", date=int(clock.now() - 3 * clock.DAY))
    for message in (order, place, old, order | {"text": "Pay 20"}):
        bot.push(edited_message=message | {"edit_date": int(clock.now())})
    assert bot.reply() == "Changed."
    assert model.last.text.count("I edited") == 1
    assert "(I edited a message to:) Pay 20" in model.last.blocks[-1]["text"]
    bot.ask("Remind me in an hour", date=1_700_000_000)
    assert model.last.blocks[-1]["text"].endswith("(I wrote this at Wed 2023-11-15 07:13 JST.)")


def test_files_and_photos_go_both_ways(rig):
    bot, model = rig.start()
    bot.files |= {"big": b"\xff\xd8picture", "doc": b"a,b"}
    model.will("A cat.", Refusal(400, "No images here"), "I cannot see it.", "Got it.", "Too big.")
    photo = [{"file_id": "small"}, {"file_id": "big"}]
    assert bot.ask("", photo=photo, caption="What is this?") == "A cat."
    assert base64.b64decode(model.last.blocks[-1]["source"]["data"]) == bot.files["big"]
    assert bot.ask("", photo=photo) == "I cannot see it."
    bot.ask("", document={"file_id": "doc", "file_name": "../../my table.csv"})
    (saved,) = rig.workspace.glob("*table.csv")
    assert (saved.read_bytes(), saved.name in model.last.text) == (b"a,b", True)
    bot.ask("", document={"file_id": "none", "file_size": 2**25})
    assert "over 20 MB" in model.last.text

    picture = Call("send_file", path=min(rig.workspace.glob("*.jpg")).name, caption="🐢" * 2000)
    model.will([picture, *(Call("send_file", path=saved.name, caption=str(n)) for n in range(11))], "Sent.")
    assert bot.ask("Send them back") == "Sent."
    assert bot.sent("sendPhoto")[0]["photo"] == bot.files["big"]
    assert len(bot.sent("sendPhoto")[0]["caption"].encode(errors="replace")) <= 2048
    assert [each["document"] for each in bot.sent("sendDocument")] == [b"a,b"] * 9
    assert "limit of 10" in model.last.results[-1]


def test_with_no_sandbox_only_the_asked_users_press_runs_a_command(rig, monkeypatch):
    monkeypatch.setattr(sandbox, "wrapper", lambda *_, **__: [])
    bot, model = rig.start(batch_seconds=0)
    command = "echo '**ran**' >> log # " + "x" * 5000

    def question(text):
        model.will(Call("shell", command=command), "Over.")
        bot.says(text)
        shown = bot.reply()
        while shell_approval.QUESTION not in shown:
            shown += bot.reply()
        assert shown.removesuffix(shell_approval.QUESTION).strip() == command
        assert bot.texts[-1].startswith("xxx")  # the buttons are on the command
        return [button["callback_data"] for button in json.loads(bot.sent()[-1]["reply_markup"])["inline_keyboard"][0]]

    def press(data, user):
        bot.push(callback_query={"id": "1", "from": {"id": user}, "data": data})

    stale, no = question("Run it")
    for data, user in ((stale, STRANGER), (stale, PARTNER), ("yes", OWNER), (no, OWNER)):
        press(data, user)
    assert bot.reply() == "Over."
    question("Try again")
    press(stale, OWNER)
    assert bot.ask("yes") == "Over."
    assert "did not approve" in model.last.results[0]
    assert not (rig.workspace / "log").exists()
    press(question("Now really")[0], OWNER)
    assert bot.reply() == "Over."
    assert (rig.workspace / "log").read_text() == "**ran**\n"


@pytest.mark.skipif(os.name == "nt", reason="needs sh, a pty or modes")
def test_a_terminal_asks_before_a_command_and_ends_on_ctrl_d(rig, tmp_path):
    (shims := tmp_path / "bin").mkdir()
    for name in ("bwrap", "sandbox-exec"):
        (shims / name).write_text("#!/bin/sh\nexit 1\n")
        (shims / name).chmod(0o755)
    rig.model.will(Call("shell", command="touch made"), "It is made.")
    ours, theirs = pytest.importorskip("pty").openpty()
    env = os.environ | {"PATH": f"{shims}{os.pathsep}{os.environ['PATH']}"}
    with subprocess.Popen(["eunoe", "assistant", "chat"], stdin=theirs, stdout=theirs, stderr=theirs, env=env) as chat:
        try:
            for awaited, typed in (("Ctrl-D ends", "Make it\n"), ("[y/N]", "Y\n"), ("It is made.", "\x04")):
                seen = b""
                while awaited.encode() not in seen:
                    assert select.select([ours], [], [], 60)[0], seen
                    seen += os.read(ours, 1000)
                os.write(ours, typed.encode())
            assert chat.wait(60) == 0
        finally:
            chat.kill()
            os.close(ours)
            os.close(theirs)
    assert (rig.workspace / "made").exists()


def test_a_wrong_token_ends_it_and_is_not_shown(rig, monkeypatch):
    monkeypatch.setenv("TELEGRAM_BOT_TOKEN", "1:wrong-token")
    with pytest.raises(Invalid, match="Check TELEGRAM_BOT_TOKEN") as raised:
        rig.start()
        rig.running.stop()
    assert "wrong-token" not in str(raised.value)


@pytest.mark.parametrize(
    ("variables", "words"),
    [
        ({"TELEGRAM_ALLOWED_USER_IDS": " , "}, "anyone could use your bot"),
        ({"TELEGRAM_ALLOWED_USER_IDS": "*"}, "users' numbers"),
        ({"TELEGRAM_BOT_TOKEN": ""}, "eunoe assistant setup"),
        ({"EUNOE_LLM_MODEL": "codex"}, "cannot run the assistant's tools"),
        ({"EUNOE_ASSISTANT_TIMEZONE": "UTC"}, "EUNOE_ASSISTANT_TIME_ZONE"),
    ],
)
def test_it_refuses_to_start_and_says_why(rig, variables, words):
    assert words in rig.eunoe.at(**variables).refused("assistant", "run")
    assert not rig.bot.calls


@pytest.fixture
def loaded(eunoe, monkeypatch):
    def load(raw):
        monkeypatch.setattr(os, "environ", dict(os.environ))
        (eunoe.home / "assistant").mkdir(parents=True, exist_ok=True)
        config.env_file(str(eunoe.home)).write_bytes(raw)
        return config.load(str(eunoe.home))

    return load


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_an_env_file_is_read_as_people_write_it(loaded, encoding, monkeypatch):
    monkeypatch.setenv("EUNOE_ASSISTANT_BATCH_SECONDS", "2")
    text = (
        f'export TELEGRAM_BOT_TOKEN = "{TOKEN}"\r\n\r\n# Mine\r\ntelegram_allowed_user_ids=[1, 2 1] # us\r\n'
        "EUNOE_ASSISTANT_TIME_ZONE=america/new york\r\nEUNOE_ASSISTANT_CONTEXT_TOKENS=32,000\r\n"
        "EUNOE_ASSISTANT_SHELL_NETWORK=Yes\r\nEUNOE_ASSISTANT_BATCH_SECONDS=9\r\nEXA_API_KEY="
    )
    wanted = {"time_zone": "America/New_York", "context_tokens": 32_000, "shell_network": True, "batch_seconds": 2}
    assert loaded(text.encode(encoding)) == config.Config(TOKEN, (1, 2), **wanted)


def test_a_broken_line_is_named_by_its_number_and_not_repeated(loaded):
    with pytest.raises(Invalid, match=r"line 3: write it as NAME=value\.$"):
        loaded(b"A=1\n\nsk-a-key-by-itself\n")


def test_the_workspace_is_the_same_wherever_it_is_started(eunoe, user_home):
    home = str(eunoe.home)
    for typed, meant in (("desk", eunoe.home), ("$HOME/desk", user_home), ("~/desk", user_home)):
        assert config.workspace_folder(home, config.Config(workspace=typed)) == meant.resolve() / "desk"


@pytest.mark.skipif(os.name == "nt", reason="needs sh, a pty or modes")
def test_setup_asks_and_keeps_the_users_own_lines(eunoe, loaded):
    loaded(b"# Mine\nEXA_API_KEY=exa\n")
    (eunoe.home / "settings.toml").write_text('llm_model = "openai:local"\nllm_base_url = "http://127.0.0.1:9"\n')
    answers = f'sonnet\nanthropic:claude-sonnet-5-5\n"{KEY}"\n{TOKEN}\n{{}}\nBerlin\nEurope/Berlin\n'
    assert "allowed users" in eunoe.refused("assistant", "setup", stdin=answers.format(""))
    done = eunoe.run("assistant", "setup", stdin=answers.format(OWNER))
    assert "eunoe assistant run" in done.stdout
    assert "such as Europe/Berlin" in done.stderr
    assert "127.0.0.1" not in (eunoe.home / "settings.toml").read_text()
    assert KEY not in done.stdout + done.stderr
    assert eunoe.json("assistant", "setup", "--yes", "--users", "7, 8")["telegram"]
    path = eunoe.home / "assistant" / ".env"
    assert path.read_text().splitlines() == [
        "# Mine",
        "EXA_API_KEY=exa",
        f"ANTHROPIC_API_KEY={KEY}",
        f"TELEGRAM_BOT_TOKEN={TOKEN}",
        "TELEGRAM_ALLOWED_USER_IDS='7, 8'",
        "EUNOE_ASSISTANT_TIME_ZONE=Europe/Berlin",
    ]
    assert (path.stat().st_mode & 0o777, eunoe.files_holding(KEY)) == (0o600, [".env"])
