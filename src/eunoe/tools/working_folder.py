"""Finding the folder that an agent works in, or asking it for one. A host may start its MCP server elsewhere."""

import os
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from eunoe.errors import Invalid
from eunoe.hosts import live_sessions
from eunoe.hosts.live_sessions import LiveSession
from eunoe.memories import multi_repo, places, scratch
from eunoe.memories.scratch import NoProject
from eunoe.settings import opt_out
from eunoe.system import git
from eunoe.text import display

_PROJECT_VARIABLES = [f"{host}_PROJECT_DIR" for host in ("CLAUDE", "CURSOR", "GEMINI", "QWEN", "ZCODE")]
_FOLDERS_VARIABLE = "WORKSPACE_FOLDER_PATHS"  # Cursor's, with commas between
# These may start a server in the folder that they are installed in. Their command lines start it in the project.
_EDITORS = ("antigravity", "cursor", "kiro", "vscode-copilot", "windsurf")

_LONGEST_PATH = 4096
_MOST_LISTED = 8
_UNKNOWN = "Eunoe cannot tell which project you are working in"
_ADD = 'the argument "directory" (accepted even if not listed) set to the absolute path of your project\'s folder'
MAY_BE_OFF = f"{_UNKNOWN}, and it is off in one that is open. Repeat the call with {_ADD}."


class Clues(NamedTuple):
    """What an MCP connection knows about where its agent is working."""

    started_in: str  # the server's own folder
    host: str
    roots: Sequence[str]  # as the client offers them now
    workspace: str | None  # as the host filled it into the server's command line
    sessions: Sequence[str]  # ids by which the host may know the caller's session


class Location(NamedTuple):
    """The folder that a tool call is for, or the candidates if it is not known."""

    folder: str
    is_known: bool = True  # if not, `folder` is where a relative path starts, and no project is made of it
    candidates: Sequence[str] = ()  # the folders that it may be, when it is not known
    sessions: Sequence[str] = ()  # those of them in which a session of the host is running
    started_in: str = ""  # the session's own folder, if its work has moved from there to `folder`
    is_elsewhere: bool = False  # nothing shows that the agent is in `folder`, even if the user has made that a project


def locate(home: str, clues: Clues) -> Location:
    """Return the folder that an agent works in. If none or several projects fit, it is marked as not known."""
    opened = _open_folders(clues)
    # The server's own folder comes first if the host has it open: in a monorepo it also tells the package.
    start = clues.started_in if any(multi_repo.is_inside(clues.started_in, folder) for folder in opened) else None
    has_one_project = len(_by_project(opened)) == 1
    if has_one_project:
        start = start or opened[0]
    # A command line stays in the repository that it was started in, whichever other folders it may read.
    if start and git.find(start) and (has_one_project or clues.host not in _EDITORS):
        return Location(start)

    working = [each for live in _own_sessions(home, clues, opened) for each in _working_in(live, opened)]
    folders = _by_project(each.folder for each in working)
    if len(folders) == 1 and can_be_project(folders[0]):
        return working[0]
    if start and has_one_project and can_be_project(start):
        return Location(start)

    own = start if has_one_project else None
    if not own and len(folders) == 1:
        own = folders[0]
    elif not opened and not folders:
        own = _open_scratch_folder(clues)
    base = own or os.path.expanduser("~")
    candidates = [folder for folder in [*folders, *opened] if can_be_project(folder)]
    if not scratch.is_scratch(base):
        candidates += multi_repo.repositories_below(base)
    candidates = list(dict.fromkeys(candidates))
    return Location(base, is_known=False, candidates=candidates, sessions=folders, is_elsewhere=not own)


def is_own_folder_open(started_in: str, host: str) -> bool:
    """Return whether the folder that the MCP server was started in can be trusted as one that its host has open."""
    return not scratch.is_scratch(started_in) and (host not in _EDITORS or bool(git.find(started_in)))


def resolve_directory(found: Location, given: str, *, must_exist: bool) -> Location:
    """Return the location that a tool's `directory` argument names. A relative path starts from `found`."""
    if "\0" in given or len(given) > _LONGEST_PATH:
        raise Invalid("The directory is not a path. Give a folder, or leave it out.")
    folder = os.path.normpath(os.path.join(found.folder, os.path.expanduser(given)))
    if found.started_in and not os.path.exists(folder):
        folder = os.path.normpath(os.path.join(found.started_in, given))
    if os.path.isfile(folder):
        folder = os.path.dirname(folder)
    if must_exist and not os.path.isdir(folder):
        raise Invalid(f"There is no folder {display.inline(folder, 200)}. Give the absolute path of your project.")
    return found._replace(folder=folder, is_known=not scratch.is_scratch(folder), is_elsewhere=False)


def code_root(found: Location, location: Location) -> str:
    """Return the root of `location` for the code tools, or raise if it is unknown or outside what the host has open."""
    allowed = [found.started_in or found.folder, found.folder] if found.is_known else list(found.candidates)
    if not found.is_known and not scratch.is_scratch(found.folder):
        allowed.append(found.folder)
    if not allowed:
        raise NoProject("No project is open, so there is no code to read. Ask the user to open one, or to give --repo.")
    if not location.is_known:
        raise NoProject(f"{_UNKNOWN}. Repeat the call with {_ADD}.")
    roots = [places.locate(folder).root for folder in allowed if not scratch.is_scratch(folder)]
    if not any(multi_repo.is_inside(location.folder, root) for root in roots):
        raise Invalid("The code tools read only what is open in this session. Give a directory inside that.")
    return places.locate(location.folder).root


def missing_project_error(home: str, location: Location, *, takes_scope: bool) -> str:
    """Return the error message that asks an agent to repeat a write with its project's `directory`."""
    text = f"Nothing was saved: {_UNKNOWN}. Repeat the call with {_ADD}.{_list_candidates(home, location)}"
    if not scratch.is_scratch(location.folder):
        text += f" Only if this is about all of {display.inline(location.folder, 200)}, give that."
    if takes_scope:
        text += ' If this is about no project, give scope "global" or "personal" instead.'
    return text


def missing_project_hint(home: str, location: Location) -> str:
    """Return the line that asks an agent to repeat a read with its project's `directory`."""
    return f"{_UNKNOWN}. For its memories, repeat the call with {_ADD}.{_list_candidates(home, location)}"


def _list_candidates(home: str, location: Location) -> str:
    folders = [display.inline(folder, 200) for folder in location.candidates if not opt_out.off_reason(home, folder)]
    more = f" and {len(folders) - _MOST_LISTED:,} more" if folders[_MOST_LISTED:] else ""
    return f" It may be: {', '.join(folders[:_MOST_LISTED])}{more}." if folders else ""


def _open_folders(clues: Clues) -> list[str]:
    """Return the host's open folders: its MCP roots, else `workspace`, the server's folder, or those in variables."""
    own = [clues.started_in] if is_own_folder_open(clues.started_in, clues.host) else []
    several = os.environ.get(_FOLDERS_VARIABLE, "")
    editors = [several] if os.path.isdir(several) else several.split(",")
    workspace = _usable([clues.workspace or ""])
    if workspace and workspace[0] in _usable(editors):
        workspace = _usable(editors)  # the command line names only the first of several
    variables = _usable(editors) or _usable(os.environ.get(name, "") for name in _PROJECT_VARIABLES)[:1]
    return _usable(clues.roots) or workspace or _usable(own) or variables


def _open_scratch_folder(clues: Clues) -> str | None:
    """Return the host's open folder if it has just one, even a scratch folder such as the user's home, else None."""
    own = [] if clues.host in _EDITORS else [clues.started_in]
    folders = _existing(clues.roots) or _existing([clues.workspace or ""]) or own
    return folders[0] if len(folders) == 1 else None


def _usable(given: Iterable[str]) -> list[str]:
    return [folder for folder in _existing(given) if not scratch.is_scratch(folder)]


def _existing(given: Iterable[str]) -> list[str]:
    """Return the real paths of those given that are absolute paths of existing folders, without duplicates."""
    paths = (os.path.expanduser(each.strip()) for each in given)
    return list(dict.fromkeys(os.path.realpath(path) for path in paths if os.path.isabs(path) and os.path.isdir(path)))


def _own_sessions(home: str, clues: Clues, opened: list[str]) -> list[LiveSession]:
    """Return the host's live sessions that this tool call may come from."""
    for session in clues.sessions:
        if live := live_sessions.find(home, clues.host, session):
            return [live]
    running = live_sessions.running(home, clues.host)
    alike = [each for each in running if os.path.realpath(each.opened[0]) in opened]
    if not clues.host:  # only having the same folder open ties an unknown client to a session
        return alike
    if not opened:
        return running
    return alike or [each for each in running if any(multi_repo.is_inside(each.opened[0], one) for one in opened)]


def _working_in(live: LiveSession, opened: list[str]) -> list[Location]:
    """Return where a session works: the repository that it has moved to, or else any of its folders."""
    first, touched = live.opened[0], live.touched
    if touched and multi_repo.is_inside(first, touched):
        return [Location(first)]
    # The hooks of VS Code name only the first folder of a workspace, and its roots name all.
    if touched and any(multi_repo.should_follow(folders, touched) for folders in (live.opened, opened)):
        return [Location(touched, started_in=first)]
    return [Location(folder) for folder in live.opened]


def _by_project(folders: Iterable[str]) -> list[str]:
    """Return the folders without those that are in the same project as an earlier one."""
    first: dict[str, str] = {}
    for folder in folders:
        first.setdefault(places.locate(folder).main, folder)
    return list(first.values())


def can_be_project(folder: str) -> bool:
    """Return whether a folder is neither a scratch folder nor one that only holds repositories."""
    return not scratch.is_scratch(folder) and not multi_repo.is_above_repositories(folder)
