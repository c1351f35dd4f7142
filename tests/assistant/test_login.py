"""Signing in to ChatGPT and using the plan, against a fake on loopback."""

import asyncio
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from urllib.request import urlopen

import fake_openai
import pytest
from click.testing import CliRunner
from pydantic_ai import Agent
from support import eventually

from eunoe.cli.app import program
from eunoe.errors import EunoeError, Unavailable
from eunoe.llm import chatgpt_account, chatgpt_oauth, choice, completion, providers
from eunoe.llm.answers import OutOfCredit, Question
from eunoe.settings import Settings
from eunoe.system import disk

PLAN, QUESTION = choice.parse("chatgpt:scripted"), Question("Be brief.", "Hello?", 50)


@pytest.fixture(autouse=True)
def openai(monkeypatch):
    for name in [each for each in os.environ if each.upper().endswith("_PROXY")]:
        monkeypatch.delenv(name)
    monkeypatch.setattr(providers, "_WAITS", (0, 0))
    monkeypatch.setattr(chatgpt_oauth, "USUAL_PORT", 0)
    with fake_openai.OpenAI() as server:
        fake_openai.reroute(server.server_port, monkeypatch.setattr)
        yield server
        server.shutdown()


def keep(openai, lasting=3600):
    tokens = chatgpt_account.Tokens(**openai.issue(lasting))
    chatgpt_account.save(
        disk.locate_home(), chatgpt_account.Account("urn:uuid:1", "oaiapp_1", "ada@example.com", tokens)
    )


def paste(openai, change=lambda address: [address], is_new=False):
    links, notes = [], []

    async def pasted():
        for line in change(openai.consent(links[0])):
            yield line

    asyncio.run(chatgpt_oauth.sign_in(disk.locate_home(), links.append, pasted(), notes.append, is_new=is_new))
    return notes


def login(*arguments):
    return CliRunner().invoke(program, ["login", *arguments], catch_exceptions=False)


@pytest.mark.slow
@pytest.mark.parametrize("way", ["browser", "pasted"])
def test_signing_in_keeps_the_tokens_privately_and_shows_none(openai, user_home, way):
    command = [sys.executable, fake_openai.__file__, str(openai.server_port), "login", "openai", "--no-browser"]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, text=True, **pipes) as running:
        try:
            address = openai.consent(next(line for line in running.stderr if line.startswith("https://")).strip())
            if way == "pasted":
                print(address, file=running.stdin, flush=True)
            else:
                eventually(lambda: visit(address))
            assert running.wait(60) == 0  # with its input still open, as on a terminal
        finally:
            running.kill()
        said = running.stdout.read() + running.stderr.read()
    assert "Signed in to ChatGPT as ada@example.com." in said
    assert openai.refresh not in said and openai.access not in said
    assert (openai.asked["client_id"], openai.asked["agent_name_hint"]) == ("dynamic_agent_client", "Eunoe")
    assert os.name == "nt" or (user_home / ".eunoe" / chatgpt_account.FILE).stat().st_mode & 0o777 == 0o600
    assert completion.ask(PLAN, QUESTION) == ("Hello.", 900, 100, False)


def visit(address):
    try:
        return urlopen(address).status
    except OSError:
        return None


def test_a_wrong_paste_can_be_mended_and_is_never_exchanged(openai):
    notes = paste(openai, lambda good: ["\n", "the-code", good.replace("state=", "state=é"), f" '{good}'\r\n"])
    assert (len(notes), openai.grants) == (2, ["authorization_code"])


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [("code=the-code", "error=access_denied", "access_denied"), ("the-code", "x", "invalid_grant")],
)
def test_a_failed_sign_in_leaves_the_one_before(openai, old, new, said):
    keep(openai)
    with pytest.raises(EunoeError, match=said):
        paste(openai, lambda address: [address.replace(old, new)])
    assert completion.ask(PLAN, QUESTION).text == "Hello."


def test_a_sign_in_that_nobody_finishes_ends(openai, monkeypatch):
    monkeypatch.setattr(chatgpt_oauth, "TIMEOUT", 0.01)
    with pytest.raises(Unavailable, match="not finished"):
        paste(openai, lambda _: [])


def test_a_plan_that_was_declined_is_not_used_and_is_asked_for_again(openai):
    openai.scope = "openid"
    paste(openai)
    assert "prompt" not in openai.asked
    with pytest.raises(Unavailable, match="not allowed to use"):
        completion.ask(PLAN, QUESTION)
    paste(openai)
    assert (openai.asked["prompt"], openai.requests) == ("consent", [])


def test_signing_out_revokes_and_keeps_only_the_registration(openai, user_home):
    paste(openai)
    host = openai.asked["ext_agent_host_id"]
    assert json.loads(login("status", "--json").stdout)["email"] == "ada@example.com"
    assert login("openai", "--out").stdout == "Signed out of ChatGPT.\n"
    assert openai.revoked == [openai.refresh]
    assert openai.refresh not in (user_home / ".eunoe" / chatgpt_account.FILE).read_text()
    assert "Not signed in" in login("status").stdout
    paste(openai)
    assert (openai.asked["client_id"], openai.asked["ext_agent_host_id"]) == ("oaiapp_1", host)
    paste(openai, is_new=True)
    assert (openai.asked["client_id"], openai.asked["ext_agent_host_id"]) == ("dynamic_agent_client", host)


def test_signing_out_stops_a_model_that_is_in_use(openai):
    async def talk():
        agent = Agent(providers.build_model(PLAN))
        await agent.run("One")
        chatgpt_oauth.sign_out(disk.locate_home())
        await agent.run("Two")

    keep(openai)
    with pytest.raises(Unavailable, match="not signed in"), providers.translate_errors(PLAN):
        asyncio.run(talk())
    assert len(openai.requests) == 1


def test_several_users_of_one_sign_in_spend_its_refresh_token_once(openai, monkeypatch):
    waiting, locked = [], chatgpt_account.locked
    monkeypatch.setattr(chatgpt_account, "locked", lambda home: waiting.append(1) or locked(home))
    keep(openai, lasting=-1)
    openai.may_renew.clear()
    with ThreadPoolExecutor(3) as pool:
        answers = [pool.submit(completion.ask, PLAN, QUESTION) for _ in range(3)]
        eventually(lambda: len(waiting) == 3)
        openai.may_renew.set()
    assert [each.result().text for each in answers] == ["Hello."] * 3
    assert (openai.grants, chatgpt_account.require(disk.locate_home()).refresh_token) == (
        ["refresh_token"],
        openai.refresh,
    )


def test_an_interruption_during_a_renewal_does_not_lose_the_new_token(openai):
    async def interrupted():
        turn = asyncio.create_task(Agent(providers.build_model(PLAN)).run("Hello?"))
        await asyncio.to_thread(openai.renewing.wait, 60)
        turn.cancel()
        asyncio.get_running_loop().call_later(0.1, openai.may_renew.set)
        await asyncio.wait([turn])

    keep(openai, lasting=-1)
    openai.may_renew.clear()
    asyncio.run(interrupted())
    assert chatgpt_account.require(disk.locate_home()).refresh_token == openai.refresh == "refresh-2"


def test_a_sign_in_that_has_ended_or_is_damaged_says_to_sign_in(openai, user_home):
    keep(openai)
    openai.issue()
    with pytest.raises(Unavailable, match=r"could not be renewed.*eunoe login openai"):
        completion.ask(PLAN, QUESTION)
    (user_home / ".eunoe" / chatgpt_account.FILE).write_text("{")
    with pytest.raises(Unavailable, match="eunoe login openai"):
        choice.require_ready(PLAN)


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize(
    "failure",
    [(429, "rate_limit_exceeded"), (503, "x"), (200, "server_error"), (200, "subscription_sharing_usage_unavailable")],
)
def test_a_passing_failure_is_tried_again_even_in_mid_stream(openai, failure):
    keep(openai)
    openai.answers += [failure, failure]
    assert completion.ask(PLAN, QUESTION).text == "Hello."
    assert [(each["stream"], each["store"]) for each in openai.requests] == [(True, False)] * 3


def test_a_stream_that_the_caller_reads_is_tried_again_until_it_opens(openai):
    async def streamed():
        async with Agent(providers.build_model(PLAN)).run_stream("Hello?") as answer:
            return await answer.get_output()

    keep(openai)
    openai.answers += [(429, "rate_limit_exceeded"), (500, "x")]
    assert (asyncio.run(streamed()), len(openai.requests)) == ("Hello.", 3)


@pytest.mark.parametrize("status", [429, 200])
def test_a_plan_at_its_limit_is_told_and_not_tried_again(openai, status):
    keep(openai)
    openai.answers.append((status, "subscription_sharing_usage_limit_exceeded"))
    with pytest.raises(OutOfCredit, match="at its limit"):
        completion.ask(PLAN, QUESTION)
    assert len(openai.requests) == 1


def test_the_plan_is_never_sent_to_an_address_in_the_settings(openai, monkeypatch):
    keep(openai)
    monkeypatch.setenv("OPENAI_BASE_URL", f"http://127.0.0.1:{openai.server_port}/elsewhere")
    chosen = choice.auxiliary(Settings(llm_model="openai-chatgpt:scripted", llm_base_url=os.environ["OPENAI_BASE_URL"]))
    assert (chosen, completion.ask(chosen, QUESTION).text) == (PLAN, "Hello.")
    assert chosen.key_variables == ()


def test_reflection_can_use_the_plan(openai, eunoe, monkeypatch):
    keep(openai)
    monkeypatch.setenv("EUNOE_SEMANTIC_SEARCH", "off")
    eunoe("config", "set", "llm_model", "chatgpt:scripted")
    eunoe.hook("UserPromptSubmit", prompt=(rule := "Never use npm in this repository, always use pnpm."))
    eunoe.hook("Stop", last_assistant_message="Understood, pnpm from now on.")
    openai.answers.append(json.dumps({"edits": [{"op": "new", "quote": rule, "title": "Use pnpm", "content": rule}]}))
    assert "Use pnpm" in CliRunner().invoke(program, ["reflect"], catch_exceptions=False).output
    assert rule in str(openai.requests)


def test_claude_is_by_key():
    refused = login("anthropic")
    assert refused.exit_code == 2
    assert "terms forbid" in refused.stderr and "ANTHROPIC_API_KEY" in refused.stderr
