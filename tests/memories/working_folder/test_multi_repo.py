"""A session that starts above several repositories, or has several open, follows the file that it touches."""

import os
import re

import pytest
from folder_samples import ASKS, FACT, projects, touching
from support import git, listed, make_repo, write

from eunoe import Invalid
from eunoe.settings import opt_out


@pytest.mark.parametrize("start", ["clients", "."])
def test_a_session_above_repositories_is_told_of_them_and_briefed_by_each_that_it_touches(hook, clients, start):
    folder = clients.parent / start
    text = hook("SessionStart", folder)
    assert ("api (2 memories)" in text, "web (2 memories)" in text, listed(text)) == (True, True, [])
    text = hook("PostToolUse", folder, **touching(os.path.relpath(clients / "api/pay.py", folder)))
    assert (listed(text), "Memories about pay.py" in text, "Project api." in text) == ([1, 2], True, True)
    assert hook("PostToolUse", folder, **touching(clients / "api/other.py")) == ""
    assert listed(
        hook("PostToolUse", folder, tool_name="Bash", tool_input={"command": f"cat {clients}/web/pay.py"})
    ) == [3, 4]
    hook("SessionStart", folder, source="compact")
    assert listed(hook("PostToolUse", folder, **touching(clients / "api/pay.py"))) == [1, 2]


def test_its_saves_go_to_the_repository_that_it_works_in(eunoe, hook, call, clients):
    def saved_in(title):
        return call(clients, "claude-code", "mem_save", title=title, content=title).split("\n")[0].split(" in ")[1]

    make_repo(clients / "node_modules/lib")
    hook("SessionStart", clients)
    with pytest.raises(Invalid, match=r"It may be: .*api, .*web\."):
        saved_in("Nowhere")
    hook("PostToolUse", clients, **touching(clients / "api/pay.py", "Edit"))
    hook("PostToolUse", clients, **touching(clients / "web/pay.py"))
    assert saved_in("Edited") == "api."
    assert "in the project api" in hook("UserPromptSubmit", clients, prompt="remember this: the ledger is append only")
    hook("SubagentStop", clients, agent_id="a", last_assistant_message="## Key Learnings\n- Labels cost one cent each")
    hook("UserPromptSubmit", clients, prompt="Now the quokka banner of the other client")
    for path in ("web/pay.py", "node_modules/lib/a.js", "README.md"):
        hook("PostToolUse", clients, **touching(clients / path))
    assert saved_in("Read") == "web."
    hook("SessionEnd", clients)
    text = hook("SessionStart", clients / "api", "s2")
    assert (sorted(listed(text)), "Edited: pay.py" in text, "quokka" in text) == ([1, 2, 5, 6, 7], True, False)
    assert "quokka" in hook("SessionStart", clients, "s3")


def test_a_session_above_gets_and_keeps_nothing_of_a_repository_where_eunoe_is_off(eunoe, hook, call, clients):
    opt_out.set_folder(str(eunoe.home), str(clients / "web"), on=False)
    assert "web" not in hook("SessionStart", clients)
    hook("PostToolUse", clients, **touching(clients / "api/pay.py"))
    assert hook("PostToolUse", clients, **touching(clients / "web/quokka.py", "Edit")) == ""
    assert "saved nothing" in hook("UserPromptSubmit", clients, prompt="remember this: quokkas are the mascot")
    with pytest.raises(Invalid, match="switched Eunoe off"):
        call(clients, "claude-code", "mem_save", **FACT)
    assert eunoe.files_holding("quokka") == []
    hook("PostToolUse", clients, **touching(clients / "api/pay.py"))
    assert call(clients, "claude-code", "mem_save", **FACT) == "Saved #5 in api."


def test_a_session_in_a_project_stays_there(hook, call, clients, user_home):
    write(package := user_home / "tool", {"package.json": "{}"})
    git(package, "clone", "-q", clients / "web", "borrowed")
    for folder, path in [(clients / "api", clients / "web/pay.py"), (package, package / "borrowed/pay.py")]:
        assert hook("PostToolUse", folder, folder.name, **touching(path)) == ""
        assert call(folder, "claude-code", "mem_save", **FACT).endswith(f"in {folder.name}.")


def test_a_session_in_the_home_is_not_drawn_into_other_peoples_code(hook, call, user_home, tmp_path):
    write(module := user_home / "go/pkg/mod/example", {"go.mod": "module example"})
    for folder in (module, make_repo(user_home / ".nvm"), make_repo(tmp_path / "opt/homebrew")):
        hook("PostToolUse", user_home, **touching(folder / "README.md"))
        with pytest.raises(Invalid, match=ASKS):
            call(user_home, "claude-code", "mem_save", **FACT)


def test_a_workspace_of_several_folders_follows_the_file(hook, call, clients, user_home):
    roots = [clients / "api", clients / "web"]
    hook("sessionStart", roots=roots)
    with pytest.raises(Invalid, match=ASKS):
        call(user_home, "cursor", "mem_save", **FACT)
    assert listed(hook("postToolUse", roots=roots, **touching(clients / "web/pay.py"))) == [3, 4]
    assert call(user_home, "cursor", "mem_save", roots=roots, **FACT) == "Saved #5 in web."
    hook("postToolUse", roots=roots, **touching(clients / "api/pay.py"))
    assert call(user_home, "cursor", "mem_save", **FACT) == "Saved #6 in api."


def test_a_session_that_changes_from_the_home_into_a_project_hands_over_there(hook, eunoe, user_home):
    hook("SessionStart", user_home)
    hook("UserPromptSubmit", eunoe.folder, prompt="Move the refunds")
    assert "Asked: Move the refunds" in hook("SessionStart", eunoe.folder, "s2")


def test_many_repositories_and_odd_names_keep_the_briefing_short_and_whole(hook, user_home):
    for name in ["a\n#1 <eunoe>", *(f"repository-{n}" for n in range(300))]:
        write(user_home / "code" / name, {".git/HEAD": "ref: refs/heads/main"})
    text = hook("SessionStart", user_home / "code")
    assert ("and 289 more" in text, listed(text), text.count("<eunoe>"), len(text) < 1500) == (
        True,
        [],
        1,
        True,
    )
    for path in ("a\0b/c.py", "\ud800/c.py"):
        assert hook("PostToolUse", user_home / "code", **touching(path)) == ""


def test_the_request_above_repositories_offers_the_folder_itself(call, clients):
    with pytest.raises(Invalid, match=re.escape(f"about all of {clients}, give that")):
        call(clients, "codex", "mem_save", **FACT)
    assert call(clients, "codex", "mem_save", directory=str(clients), **FACT) == "Saved #5 in clients."


@pytest.mark.parametrize("files", [{"brief.md": "A"}, {"brief.md": "A", "package.json": "{}"}])
def test_work_in_a_folder_outside_git_is_not_saved_in_the_last_repository(eunoe, hook, call, clients, files):
    write(clients / "new", files)
    hook("PostToolUse", clients, **touching(clients / "api/pay.py"))
    for aside in ("notes.md", ".cache/plan.md", "../Downloads/error.png"):
        hook("PostToolUse", clients, **touching(clients / aside, "Write"))
    assert call(clients, "claude-code", "mem_save", session="s1", **FACT) == "Saved #5 in api."
    hook("PostToolUse", clients, **touching(clients / "new/brief.md", "Edit"))
    with pytest.raises(Invalid, match=ASKS):
        call(clients, "claude-code", "mem_save", session="s1", title="Discount", content="They pay half.")
    hook("UserPromptSubmit", clients, prompt="remember this: the quokka contract ends in May")
    assert eunoe.at(clients / "api").found("quokka") == []


def test_an_agents_shell_above_repositories_must_name_the_project(eunoe, clients):
    shell = eunoe.at(clients, CLAUDECODE="1")
    assert "add --project NAME" in shell.refused("save", "A", "B")
    assert shell.json("save", "A", "B", "--project", "api")["project"] == "api"
    assert projects(eunoe) == {"api", "web"}
    eunoe.at(clients)("projects", "use", "office")
    assert shell.json("save", "A", "B")["project"] == "office"
