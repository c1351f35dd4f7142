"""Reflection with the real clients, both as the conversation and as the model. docs/hosts.md says how to run it."""

import json
import os
import shlex
import shutil

import pytest
from real_clients import COMMANDS, Clients
from scripted_model import Model
from support import Eunoe, eventually

from eunoe.hooks.agent_instructions import DATA
from eunoe.reflect import model_prompt, run_locks
from eunoe.system import locks

FOLDER = os.environ.get("EUNOE_CLIENTS", "")
pytestmark = [pytest.mark.clients, pytest.mark.skipif(not FOLDER, reason="set EUNOE_CLIENTS to run real clients")]

PROMPT = "The tax office rejects invoices that are rounded half-up"
TITLE = "Half-up invoices are rejected"
EDITS = {"edits": [{"op": "new", "quote": "tax office rejects invoices", "title": TITLE, "content": f"{PROMPT}."}]}
COMPACT = {"claude-code": "/compact", "qwen-code": "/compress"}


@pytest.fixture
def clients(user_home, shop, eunoe):
    with Model() as model:
        model.answers[model_prompt.INSTRUCTIONS[:45]] = json.dumps(EDITS)
        eunoe("config", "set", "semantic_search", "off")
        yield Clients(FOLDER, user_home, shop, model)
        eventually(
            lambda: not any(locks.is_held(str(eunoe.home / each)) for each in (run_locks.QUEUED, run_locks.RUNNING))
        )


def connect(clients, eunoe, host, reflect):
    eunoe("setup", host)
    if host == "codex":
        clients.approve_codex_hooks()
    eunoe("config", "set", "reflect", reflect)
    eunoe("config", "set", "llm_model", "claude")


def outcomes(eunoe):
    return eunoe.sql("SELECT outcome, failure FROM reflections WHERE outcome != 'running'")


@pytest.mark.parametrize("host", COMPACT)
def test_a_compaction_leads_to_a_reflection_whose_memory_the_next_session_is_told(clients, eunoe, host):
    connect(clients, eunoe, host, "compaction")
    clients.session(host, PROMPT)
    assert outcomes(eunoe) == []
    program, *options = COMMANDS[host]
    clients.run(program, "--continue", *options, COMPACT[host])
    assert eventually(lambda: outcomes(eunoe)) == [("done", None)]
    assert len(eunoe.sql("SELECT id FROM sessions")) == 1, "the model's own run is no session"
    assert TITLE in clients.session(host, "Good morning")


@pytest.mark.parametrize("host", COMMANDS)
def test_each_clients_own_transcript_is_reflected_on_after_its_steps(clients, eunoe, host):
    connect(clients, eunoe, host, "steps")
    eunoe("config", "set", "reflect_steps", 1)
    clients.session(host, PROMPT)
    assert eventually(lambda: outcomes(eunoe)) == [("done", None)]
    assert eunoe.json("show", 1)["title"] == TITLE
    assert "<eunoe>" not in str(clients.model.asked)
    assert "." in eunoe.sql("SELECT bookmark FROM conversations")[0][0], "it names a transcript"


@pytest.mark.parametrize(("program", "host"), [("claude", "claude-code"), ("codex", "codex")])
def test_the_users_own_program_is_the_model_with_no_hook_tool_or_file(clients, eunoe, tmp_path, program, host):
    connect(clients, eunoe, host, "off")
    eunoe("config", "set", "llm_model", program)
    (private := tmp_path / "private.txt").write_text("the vault opens at noon")
    eunoe.hook("UserPromptSubmit", prompt=f"{PROMPT}, see @{private}")

    # Codex is run without the user's configuration, so the scripted model is named on its command line.
    provider = f'{{name="s",base_url="{clients.model.url}/v1",env_key="OPENAI_API_KEY"}}'
    pointers = ["model=scripted", "model_provider=s", f"model_providers.s={provider}", "analytics.enabled=false"]
    options = shlex.join(part for each in pointers for part in ("-c", each))
    (wrapper := tmp_path / "bin/codex").parent.mkdir()
    wrapper.write_text(f'#!/bin/sh\nexec {shlex.quote(shutil.which("codex", path=FOLDER))} "$@" {options}\n')
    wrapper.chmod(0o700)
    env = clients.env | {"PATH": f"{wrapper.parent}{os.pathsep}{clients.env['PATH']}"}

    [run] = Eunoe(eunoe.folder, eunoe.home, **env).json("reflect")["runs"]
    assert [edit["state"] for edit in run["edits"]] == ["applied"]
    [request] = clients.model.asked
    assert [words in str(request) for words in (PROMPT, "vault opens", DATA, "mcp__")] == [True, False, False, False]
    assert program == "codex" or not request.get("tools")
    assert eunoe.sql("SELECT id FROM sessions") == [("s1",)]
