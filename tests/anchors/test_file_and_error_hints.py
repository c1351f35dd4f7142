"""Memories that arrive with a file, or with an error."""

import json

import pytest
from support import commit, eventually, git, listed, write

NET = "MAX_RETRIES = 3\n\n\ndef send(body):\n    return post(body)\n"


@pytest.fixture
def noted(eunoe, shop):
    commit(shop, {"src/net.py": NET, "src/other.py": "x = 1\n", "lib/net.py": "y = 1\n"})
    return eunoe.save("Retries", "MAX_RETRIES is 3 because the Zanzibar gateway bans a fourth try.")


def use(eunoe, tool, session="s1", event="PostToolUse", **fields):
    given = {name: fields.pop(name) for name in ("file_path", "command") if name in fields}
    return eunoe.hook(event, session, tool_name=tool, tool_input=given, **fields)


def test_a_file_brings_its_memory_once_a_session(eunoe, shop, noted):
    assert not any(use(eunoe, "Read", file_path=str(shop / name)) for name in ("src/other.py", "lib/net.py"))
    assert [listed(use(eunoe, "Read", file_path=str(shop / "src/net.py"))) for _ in range(2)] == [[noted], []]
    assert listed(use(eunoe, "Edit", file_path="src/net.py")) == []
    assert listed(use(eunoe, "Read", file_path="src/net.py", agent_id="helper")) == [noted]
    assert listed(use(eunoe, "Write", "s2", file_path="src/net.py")) == [noted]


@pytest.mark.parametrize("command", ["cat src/net.py", "cd src && sed -n '1,40p' net.py | head", 'nl -ba "src/net.py"'])
def test_a_file_that_is_read_through_a_shell_does_too(eunoe, noted, command):
    assert listed(use(eunoe, "Bash", command=command, tool_response=NET)) == [noted]


@pytest.mark.parametrize(
    ("host", "payload"),
    [
        (
            "gemini-cli",
            {"hook_event_name": "AfterTool", "tool_name": "read_file", "tool_input": {"file_path": "src/net.py"}},
        ),
        ("opencode", {"hook_event_name": "PostToolUse", "tool_name": "read", "tool_input": {"filePath": "src/net.py"}}),
        ("pi", {"hook_event_name": "PostToolUse", "tool_name": "read", "tool_input": {"path": "src/net.py"}}),
        ("cursor", {"hook_event_name": "postToolUse", "tool_name": "Read", "tool_input": {"file_path": "src/net.py"}}),
    ],
)
def test_other_hosts_get_context_and_nothing_else(eunoe, noted, host, payload):
    reply = json.loads(eunoe("hook", host, stdin=json.dumps(payload | {"session_id": "s"})))
    assert "Zanzibar" in str(reply)
    assert reply.keys() <= {"hookSpecificOutput", "additional_context", "systemMessage"}  # no decision


def test_only_the_few_that_matter_most_come(eunoe, noted):
    for n in range(6):
        eunoe.save(f"Chore {n}", f"Touched src/net.py, src/other.py and lib/net.py for ticket {n}.")
    rule = eunoe.save("Keep it synchronous", "Nothing in src/net.py may be async.", "--type", "policy")
    first, second = (listed(use(eunoe, "Read", file_path="src/net.py")) for _ in range(2))
    assert (first[:2], len(first), second) == ([rule, noted], 3, [])


def test_a_memory_follows_its_file(eunoe, shop, noted):
    (shop / "core").mkdir()
    git(shop, "mv", "src/net.py", "core/net.py")
    assert "is now at core/net.py:1" in use(eunoe, "Read", file_path="core/net.py")


def test_the_agent_hears_once_that_its_own_edit_undid_a_memory(eunoe, shop, noted):
    use(eunoe, "Read", file_path="src/net.py")
    write(shop, {"src/net.py": NET + "# A remark.\n"})
    assert use(eunoe, "Edit", file_path="src/net.py") == ""
    write(shop, {"src/net.py": NET.replace("3", "5")})
    told = use(eunoe, "Write", file_path="src/net.py")
    assert ("Your edit changed" in told, "was 3, is now 5" in told, listed(told)) == (True, True, [noted])
    write(shop, {"src/net.py": NET.replace("3", "6")})
    assert use(eunoe, "Edit", file_path="src/net.py") == ""
    assert "Your edit" not in use(eunoe, "Edit", "s2", file_path="src/net.py")


def test_an_edit_through_a_shell_counts(eunoe, shop, noted):
    write(shop, {"src/net.py": NET.replace("3", "5")})
    assert "Your edit changed" in use(eunoe, "Bash", command="sed -i 's/3/5/' src/net.py", tool_response="")


def test_imported_memories_arrive_with_no_command_run(eunoe, shop):
    commit(shop, {"src/net.py": NET})
    eunoe.load(*({"title": f"Note {n}", "content": f"src/net.py, take {n}"} for n in range(30)))
    sessions = iter(range(10_000))
    eventually(lambda: listed(use(eunoe, "Read", f"s{next(sessions)}", file_path="src/net.py")))


def test_what_the_user_asks_to_remember_is_anchored_too(eunoe, shop, noted):
    eunoe.hook("UserPromptSubmit", prompt="remember this: send() in src/net.py must never be retried")
    write(shop, {"src/net.py": NET.replace("post", "put")})
    assert eunoe.json("show", noted + 1)["state"] == "changed"


EXPLAINED = {
    "psycopg2": "pytest dies with ModuleNotFoundError for psycopg2 (no module named so) unless you activate .venv.",
    "refused": "Tests that fail with ECONNREFUSED need `docker compose up db` first.",
    "sasl": "`SASL: SCRAM-SERVER-FIRST-MESSAGE: client password must be a string` means that dotenv was not loaded.",
}


@pytest.mark.parametrize(
    ("output", "expected"),
    [
        ("Traceback:\n  File \"/a/b.py\", line 1\nModuleNotFoundError: No module named 'psycopg2'", ["psycopg2"]),
        ("Error: connect ECONNREFUSED 127.0.0.1:5432\n    at TCPConnectWrap (node:net:1555:16)", ["refused"]),
        ("\x1b[31mError: SASL: SCRAM-SERVER-FIRST-MESSAGE: client password must be a string\x1b[0m", ["sasl"]),
        ("ModuleNotFoundError: No module named 'yaml'", []),
        ("FAILED tests/test_docker.py::test_compose - AssertionError\nError: Command failed with exit code 1", []),
    ],
)
def test_an_error_brings_the_memory_that_explains_it(eunoe, output, expected):
    ids = {name: eunoe.save("A pitfall", text) for name, text in EXPLAINED.items()}
    wanted = [ids[name] for name in expected]
    failure = {"event": "PostToolUseFailure", "error": f"Exit code 1\n{output}"}
    assert listed(use(eunoe, "Bash", command="make test", **failure)) == wanted
    assert listed(use(eunoe, "Bash", command="make check", **failure)) == []
    # As Codex gives it, with no exit status; but a log that is only read has not failed.
    assert listed(use(eunoe, "Bash", "s2", command="make test", tool_response=output)) == wanted
    assert listed(use(eunoe, "Bash", "s3", command="tail build.log", tool_response=output)) == []


@pytest.mark.parametrize(
    ("text", "output", "unrelated"),
    [
        (
            "No module named 'lxml' means no venv.",
            "ModuleNotFoundError: No module named 'lxml'",
            "No module named 'a1'",
        ),
        (
            "On Cannot find module '@acme/gen', run the generator.",
            "a.ts(1,3): error TS2307: Cannot find module '@acme/gen' or its corresponding type declarations.",
            "a.ts(1,3): error TS2307: Cannot find module 'lodash' or its corresponding type declarations.",
        ),
        (
            "The build fails on openssl-sys without libssl-dev.",
            "error: failed to run custom build command for `openssl-sys v0.9.1`",
            "error: failed to run custom build command for `ring v0.17.8`",
        ),
        ("EADDRINUSE: kill the old server.", "Error: listen EADDRINUSE: address already in use", "Error: old server"),
        ("'database is locked' comes from xdist.", "E sqlite3.OperationalError: database is locked", "bad database"),
        ("import cycle not allowed: move the types.", "imports a/b: import cycle not allowed\nFAIL a", "FAIL a"),
        ("pnpm: command not found wants corepack.", "bash: pnpm: command not found", "bash: jq: command not found"),
    ],
)
def test_a_memory_need_only_have_the_heart_of_an_error(eunoe, text, output, unrelated):
    id = eunoe.save("A pitfall", text)
    told = [use(eunoe, "Bash", command="x", event="PostToolUseFailure", error=each) for each in (unrelated, output)]
    assert list(map(listed, told)) == [[], [id]]


@pytest.mark.parametrize("output", ["[main 1a2b3c4] Mend the offline sync error", " ✓ reports Error: offline sync"])
def test_output_that_only_speaks_of_an_error_brings_nothing(eunoe, output):
    eunoe.save("A pitfall", "Mend the offline sync error by restarting. It reports Error: offline sync.")
    assert use(eunoe, "Bash", command="./ship", tool_response=output) == ""


def test_a_commands_output_is_never_stored(eunoe, noted):
    with eunoe.locked():
        use(eunoe, "Bash", command="make", event="PostToolUseFailure", error="Error: the walrus is loose")
    use(eunoe, "Bash", command="make all", event="PostToolUseFailure", error="Error: the walrus is loose")
    assert eunoe.files_holding("walrus") == []
