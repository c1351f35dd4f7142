"""The argument `directory`, by which an agent says where it works, and the messages that ask for it."""

import os

from eunoe.errors import Invalid
from eunoe.memories import multi_repo, places, scratch
from eunoe.memories.scratch import NoProject
from eunoe.settings import opt_out
from eunoe.text import display
from eunoe.tools.table import Tool
from eunoe.tools.working_folder import Location

_LONGEST_PATH = 4096
_MOST_LISTED = 8
_UNKNOWN = "Eunoe cannot tell which project you are working in"
_ADD = 'the argument "directory" (accepted even if not listed) set to the absolute path of your project\'s folder'

MAY_BE_OFF = f"{_UNKNOWN}, and it is off in one that is open. Repeat the call with {_ADD}."


def resolve(found: Location, given: str, tool: Tool) -> Location:
    """Return the location that an agent has named. A relative path starts from the one that was found."""
    if "\0" in given or len(given) > _LONGEST_PATH:
        raise Invalid("The directory is not a path. Give a folder, or leave it out.")
    folder = os.path.normpath(os.path.join(found.folder, os.path.expanduser(given)))
    if found.started_in and not os.path.exists(folder):
        folder = os.path.normpath(os.path.join(found.started_in, given))
    if os.path.isfile(folder):
        folder = os.path.dirname(folder)
    if not os.path.isdir(folder) and not tool.starts_session:
        raise Invalid(f"There is no folder {display.inline(folder, 200)}. Give the absolute path of your project.")
    return found._replace(folder=folder, is_known=not scratch.is_scratch(folder), is_elsewhere=False)


def code_root(found: Location, location: Location) -> str:
    """Return the root that the code tools read. An agent cannot point them outside what its host has open."""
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


def missing_project_error(home: str, location: Location, tool: Tool) -> str:
    """Return the error for a write that needs a project."""
    text = f"Nothing was saved: {_UNKNOWN}. Repeat the call with {_ADD}.{_candidates(home, location)}"
    if not scratch.is_scratch(location.folder):
        text += f" Only if this is about all of {display.inline(location.folder, 200)}, give that."
    if "scope" in tool.schema()["properties"]:
        text += ' If this is about no project, give scope "global" or "personal" instead.'
    return text


def hint(home: str, location: Location) -> str:
    """Return the line that follows a read which could not look into the agent's project."""
    return f"{_UNKNOWN}. For its memories, repeat the call with {_ADD}.{_candidates(home, location)}"


def _candidates(home: str, location: Location) -> str:
    folders = [display.inline(folder, 200) for folder in location.candidates if not opt_out.off_reason(home, folder)]
    more = f" and {len(folders) - _MOST_LISTED:,} more" if folders[_MOST_LISTED:] else ""
    return f" It may be: {', '.join(folders[:_MOST_LISTED])}{more}." if folders else ""
