"""Applies and reverts reflection's edits to memory files.

Git cannot share the store's transaction, which only records an edit as `writing`. Each commit names its edit, which
after a crash tells whether it was made.
"""

import json

from eunoe.errors import Invalid, NotFound
from eunoe.files import editing, git_log
from eunoe.files.visibility import VisibleFiles
from eunoe.memories.workspace import Workspace
from eunoe.reflect import conversations, edits, grounding, run_locks, run_log
from eunoe.reflect.edits import File
from eunoe.reflect.run_log import Proposal
from eunoe.store.database import Database
from eunoe.text import intake

_COMMITS_SEARCHED = 100


def check(workspace: Workspace, edit: File) -> None:
    """Raise `Invalid` unless an edit to a memory file could be made now."""
    editing.validate(workspace, [_to_file_edit(workspace, edit)], agent="")


def _to_file_edit(workspace: Workspace, edit: File) -> editing.FileEdit:
    visible = VisibleFiles(workspace, agent="")
    if edit.old:
        return editing.FileEdit("str_replace", edit.path, edit.new, edit.old)
    if not visible.find(edit.path):
        return editing.FileEdit("create", edit.path, edit.new, description=edit.description)
    if grounding.contains(visible.read(edit.path).body, edit.new):
        raise Invalid("The file says this already.")
    return editing.FileEdit("insert", edit.path, edit.new)


def write_pending(db: Database) -> None:
    """Commit each queued edit of reflection's to the memory files, and mark it applied or refused."""
    if not db.value("SELECT 1 FROM proposals WHERE state = 'writing'"):
        return
    with run_locks.lock(db.home, run_locks.FILE_EDITS):
        for proposal in run_log.proposals(db, "state = 'writing'"):
            if conversation := conversations.find(db, proposal.session):
                try:
                    commit = _write(conversation.workspace(db), proposal)
                    outcome = {"state": "applied", "undoing": json.dumps({"commit": commit})}
                except Invalid as error:
                    outcome = {"state": "refused", "why": intake.redact_and_truncate(str(error), 1000)}
                with db.write():
                    db.update("proposals", proposal.id, **outcome)


def _write(workspace: Workspace, proposal: Proposal) -> str:
    reason, edit = _reason(proposal), edits.from_fields(proposal.edit or {})
    assert isinstance(edit, File)
    commit = _find_commit(workspace, proposal, reason)
    return commit or editing.apply(workspace, [_to_file_edit(workspace, edit)], reason, agent="").commit


def revert(workspace: Workspace, proposal: Proposal, commit: str) -> None:
    """Revert the commit that a proposal made to the memory files, unless that has been done."""
    reason = f"Undo edit {proposal.id} of reflection {proposal.run}"
    if not _find_commit(workspace, proposal, reason):
        try:  # a purge of any file's history gives later commits new ids
            editing.revert(workspace, _find_commit(workspace, proposal, _reason(proposal)) or commit, reason, agent="")
        except NotFound:
            raise Invalid("Its commit is no longer in the files' history.") from None


def _reason(proposal: Proposal) -> str:
    return f"Edit {proposal.id} of reflection {proposal.run}"


def _find_commit(workspace: Workspace, proposal: Proposal, reason: str) -> str | None:
    """Return the memory files' recent commit whose message is `reason`, unless it is older than the proposal."""
    recent = git_log.entries(VisibleFiles(workspace, agent=""), _COMMITS_SEARCHED)
    return next((e.commit for e in recent if e.reason == reason and e.created_at >= int(proposal.created_at)), None)
