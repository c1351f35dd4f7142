"""The transport through a git remote. Each device appends commits to a branch of its own, and nothing is merged.

A commit holds one file, with the batch of records that it adds. A branch is rewritten only to take erased text out, and
its batches then keep their names, so that readers find their place again.
"""

import json
import os
import re
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, groupby
from typing import NamedTuple, cast

from eunoe.errors import Unavailable
from eunoe.store import stale_files
from eunoe.store.changes import OWN
from eunoe.store.database import new_uid
from eunoe.sync.git import git_command
from eunoe.sync.protocol.transport import Envelope, PulledPage, PushConflict, RemoteState, paginate
from eunoe.system import disk, git
from eunoe.system.git_runner import GitFailed
from eunoe.system.jobs import SYNC_CACHE

BRANCHES, _LOCAL = "refs/heads/eunoe/", "refs/devices/"
_FILE = "records.jsonl"
_READ_BYTES = 8_000_000  # read by one git process
_SUBJECT = r"Batch ([0-9a-f]{32})( \(cleaned\))? .*"
# For a remote that is a folder, upload-pack runs locally too, and would spend most of its time looking for deltas.
_FROM_A_FOLDER = "--upload-pack=git -c pack.window=0 -c core.compression=1 upload-pack"
_CHECK_ACCESS = "Nothing here is lost. Check that git can push there without asking anything"
_ALLOW_FORCE = "All else is synced, but erased text is still there. Allow forced pushes to eunoe/*"

Tips = dict[str, str]  # each device's last commit


class _Cursor(NamedTuple):
    commit: str
    name: str


class _Batch(NamedTuple):
    device: str
    commit: str
    name: str
    is_cleaned: bool = False  # some of its lines have been dropped or replaced
    blob: str = ""  # empty for new data, and if the commit has no such file
    size: int = 0
    data: bytes = b""


class GitTransport:
    """The transport over a git remote, through a bare repository in the home that serves as a cache."""

    def __init__(self, home: str, url: str) -> None:
        self._cache, self._url = os.path.join(home, SYNC_CACHE), url
        self._tips: Tips = {}

    def open(self, device: str, position: str) -> RemoteState:
        known, is_new = _parse_position(position), self._ensure_cache()
        stale_files.remove_git_leftovers(self._cache, older_than=0)  # only a cycle runs git there, and one at a time
        self._tips = self.list_branches()
        if is_new or self._tips != {each: cursor.commit for each, cursor in known.items()}:
            self._fetch()
        unread = {each: self._unread(each, cursor) for each, cursor in known.items()}
        if None in unread.values():
            return RemoteState(is_lost=True)
        if device not in known:
            return RemoteState(is_shared=bool(known) and device in self._tips)
        ours = unread[device]
        return RemoteState(is_shared=bool(ours and ours[-1].name != known[device].name))

    def pull(self, position: str) -> Iterator[PulledPage]:
        """Yield pages of the records past the position, reading all devices' branches together: there can be many."""
        known, behind = _parse_position(position), set[str]()
        unread = self._log({device: tip for device, tip in self._tips.items() if device not in known})
        for device, cursor in known.items():
            batches = self._unread(device, cursor) or []
            unread += batches
            names = [batch.name for batch in batches]
            # Batches before the cursor are read again after a rewrite, and must not move it back.
            behind.update(names[: names.index(cursor.name)] if cursor.name in names else ())
        for batches in self._load_in_pages(unread):
            envelopes = [
                Envelope(line, OWN, source=f"eunoe/{batch.device}, commit {batch.commit[:10]}, line {number}")
                for batch in batches
                for number, line in enumerate(batch.data.split(b"\n"), 1)
                if line.strip()
            ]
            known |= {batch.device: _Cursor(batch.commit, batch.name) for batch in batches if batch.name not in behind}
            yield PulledPage(envelopes, json.dumps(known))

    def push(self, device: str, position: str, envelopes: Sequence[Envelope]) -> str:
        known = _parse_position(position)
        parent = known[device].commit if device in known else None
        if parent != self._tips.get(device):
            raise PushConflict("The remote has changed. Run `eunoe sync` again.")
        batch = _Batch(device, "", new_uid(), data=b"".join(envelope.line + b"\n" for envelope in envelopes))
        self._write(device, parent, [batch])
        self._run_local("gc", "--auto", "--quiet")  # a fetch does this too, but the only busy machine never fetches
        return json.dumps(known | {device: _Cursor(self._tips[device], batch.name)})

    def scrub(self, clean: Callable[[bytes], bytes | None]) -> None:
        """Pass every line on the remote through `clean`, and force-push each device's branch that this changes."""
        self._fetch()
        everything = chain.from_iterable(self._load_in_pages(self._log(self._tips)))
        for device, batches in groupby(everything, lambda each: each.device):
            parent, rest = None, list[_Batch]()
            for batch in batches:
                lines = batch.data.split(b"\n")
                if (kept := [line and clean(line) for line in lines]) != lines:
                    data = b"".join(line + b"\n" for line in kept if line)
                    rest.append(_Batch(device, "", batch.name, True, data=data))
                elif rest:
                    rest.append(batch._replace(data=b""))
                else:
                    parent = batch.commit
            if rest:
                self._write(device, parent, rest)
        self._run_local("repack", "-a", "-d", "-q")
        self._run_local("prune")

    def list_branches(self) -> Tips:
        """Ask the remote for the last commit of each device's branch."""
        self._ensure_cache()
        return _parse_tips(self._run_remote("ls-remote", git_command.REMOTE, f"{BRANCHES}*"), BRANCHES)

    def _ensure_cache(self) -> bool:
        """Create the cache if it is missing or damaged, and return whether that was needed."""
        if stale_files.is_complete_repository(self._cache):
            return False
        self.remove_cache()
        disk.make_folder(self._cache)
        self._run_local("init", "--quiet", "--bare", "--template=", "--object-format=sha1")
        return True

    def _fetch(self) -> None:
        try:
            options = "--quiet", "--prune", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules"
            quicker = [_FROM_A_FOLDER] if os.path.isdir(self._url) else []
            self._run_remote("fetch", *options, *quicker, git_command.REMOTE, f"+{BRANCHES}*:{_LOCAL}*")
        except Unavailable:
            self.list_branches()  # if the remote answers, the fault may be the cache's
            self.remove_cache()
            raise
        self._tips = _parse_tips(self._run_local("for-each-ref", "--format=%(objectname)%09%(refname)", _LOCAL), _LOCAL)

    def remove_cache(self) -> None:
        with suppress(OSError):
            disk.remove_folder(self._cache)

    def _unread(self, device: str, cursor: _Cursor) -> list[_Batch] | None:
        """Return a device's batches after the cursor, with earlier ones since cleaned; None if the cursor is lost."""
        if not (tip := self._tips.get(device)):
            return None
        if tip == cursor.commit:
            return []
        with suppress(GitFailed):  # whatever the cause, reading the whole branch is right
            git_command.run(self._cache, self._url, ["merge-base", "--is-ancestor", cursor.commit, tip])
            return self._log({device: tip}, f"^{cursor.commit}")
        batches = self._log({device: tip})  # it was rewritten, so earlier batches that were cleaned are read again
        at = next((n for n, batch in enumerate(batches) if batch.name == cursor.name), None)
        return None if at is None else [batch for n, batch in enumerate(batches) if n >= at or batch.is_cleaned]

    def _log(self, tips: Tips, *limits: str) -> list[_Batch]:
        """List the commits of these branches as batches without data, oldest first. `limits` go to `git rev-list`."""
        wanted = "".join(f"{each}\n" for each in (*tips.values(), *limits)).encode()
        listing = "rev-list", "--first-parent", "--format=%H %P%x09%s", "--stdin"
        rows = self._run_local(*listing, stdin=wanted).decode(errors="replace") if tips else ""
        commits = {row[0]: row[1:] for row in re.findall(r"(?m)^(\w+) (\w*)[\w ]*\t(.*)", rows)}
        found = []
        for device, commit in tips.items():
            while commit in commits:
                parent, subject = commits[commit]
                named = re.fullmatch(_SUBJECT, subject)  # no match for a commit made by hand
                found.append(_Batch(device, commit, named[1] if named else commit[:32], bool(named and named[2])))
                commit = parent
        return found[::-1]

    def _load_in_pages(self, batches: list[_Batch]) -> Iterator[list[_Batch]]:
        wanted = "".join(f"{batch.commit}:{_FILE}\n" for batch in batches).encode()
        rows = self._run_local("cat-file", "--batch-check", stdin=wanted).splitlines() if batches else []
        found = []
        for batch, row in zip(batches, rows, strict=True):
            blob, kind, *size = row.decode().split()
            found.append(batch._replace(blob=blob, size=int(size[0])) if kind == "blob" else batch)
        for page in paginate(found, lambda batch: batch.size, _READ_BYTES):
            ids = [f"{batch.blob}\n".encode() for batch in page if batch.blob]
            blobs = iter(git.parse_blobs(self._run_local("cat-file", "--batch", stdin=b"".join(ids)), len(ids)))
            yield [batch._replace(data=cast(bytes, next(blobs))) if batch.blob else batch for batch in page]

    def _write(self, device: str, parent: str | None, batches: Sequence[_Batch]) -> None:
        """Commit batches on `parent` and force-push the device's branch. Raise if it has moved since it was read."""
        ref, branch, expected = _LOCAL + device, BRANCHES + device, self._tips.get(device, "")
        stream = [f"reset {ref}\n".encode(), f"from {parent}\n".encode() if parent else b""]
        for batch in batches:
            subject = f"Batch {batch.name}{' (cleaned)' if batch.is_cleaned else ''} [skip ci]\n"
            header = f"commit {ref}\nmark :1\ncommitter Eunoe <eunoe@localhost> {int(time.time())} +0000\n"
            tree = f"deleteall\nM 100644 {batch.blob or 'inline'} {_FILE}\n"
            stream.append(f"{header}data {len(subject)}\n{subject}{tree}".encode())
            stream += [] if batch.blob else [git.data_command(batch.data)]
        stream.append(b"get-mark :1\ndone\n")
        tip = self._run_local("fast-import", "--quiet", "--force", "--done", stdin=b"".join(stream)).decode().strip()
        try:
            options = "--quiet", "--no-verify", "--no-signed", "--no-follow-tags", "--no-recurse-submodules"
            lease = f"--force-with-lease={branch}:{expected}"
            step = _CHECK_ACCESS if (parent or "") == expected else _ALLOW_FORCE
            self._run_remote("push", *options, lease, git_command.REMOTE, f"{tip}:{branch}", step=step)
        except Unavailable:
            if self.list_branches().get(device, "") != expected:
                raise PushConflict("Other machines keep changing the remote. Run `eunoe sync` again.") from None
            raise
        self._tips[device] = tip

    def _run_remote(self, *arguments: str, step: str = _CHECK_ACCESS) -> bytes:
        try:
            return git_command.run(self._cache, self._url, arguments)
        except GitFailed as error:
            remote, step = git_command.redact_url(self._url), error.hint or f"{step}, and run `eunoe sync`."
            cause = f"{git_command.redact_stderr(error.output, self._url)} " if error.output else ""
            raise Unavailable(f"git {arguments[0]} failed with {remote}: {cause}{step}") from None

    def _run_local(self, *arguments: str, stdin: bytes = b"") -> bytes:
        try:
            return git_command.run(self._cache, self._url, arguments, stdin)
        except GitFailed as error:
            self.remove_cache()
            cause = f"{git_command.redact_stderr(error.output, self._url)} Run `eunoe sync` to fetch it anew."
            raise Unavailable(f"git {arguments[0]} failed in {self._cache}: {error.hint or cause}") from None


def _parse_position(position: str) -> dict[str, _Cursor]:
    return {device: _Cursor(*cursor) for device, cursor in json.loads(position or "{}").items()}


def _parse_tips(rows: bytes, prefix: str) -> Tips:
    found = re.findall(rf"(?m)^(\w+)\t{prefix}([0-9a-f]{{32}})$", rows.decode(errors="replace"))
    return {device: commit for commit, device in found}
