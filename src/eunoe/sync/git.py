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

from eunoe import git
from eunoe import home as disk
from eunoe.errors import Unavailable
from eunoe.store import mishaps
from eunoe.store.changes import OWN
from eunoe.store.database import new_uid
from eunoe.store.schedule import SYNC_CACHE
from eunoe.sync import git_command
from eunoe.sync.transport import Outrun, Page, Parcel, Standing

BRANCHES, _LOCAL = "refs/heads/eunoe/", "refs/devices/"
_FILE = "records.jsonl"
_AT_ONCE = 8_000_000  # bytes read by one git process
_SUBJECT = r"Batch ([0-9a-f]{32})( \(cleaned\))? .*"
# A folder's side of a fetch runs here too, and would spend most of its time looking for what batches have in common.
_FROM_A_FOLDER = "--upload-pack=git -c pack.window=0 -c core.compression=1 upload-pack"
_CHECK = "Nothing here is lost. Check that git can push there without asking anything, and run `eunoe sync`."
_ALLOW = "All else is synced, but erased text is still there. Allow forced pushes to eunoe/*, and run `eunoe sync`."

Tips = dict[str, str]  # each device's last commit


class _Place(NamedTuple):
    commit: str
    name: str


class _Batch(NamedTuple):
    device: str
    commit: str
    name: str
    is_cleaned: bool = False  # some of its lines have been dropped or replaced
    blob: str = ""  # empty for new data, and if the commit has no such file
    data: bytes = b""


class GitRemote:
    def __init__(self, home: str, url: str) -> None:
        self._cache, self._url = os.path.join(home, SYNC_CACHE), url
        self._tips: Tips = {}

    def open(self, device: str, position: str) -> Standing:
        known, is_new = _places(position), self._prepare()
        mishaps.tidy_git(self._cache, older_than=0)  # only a cycle runs git there, and one at a time
        self._tips = self.listing()
        if is_new or self._tips != {each: place.commit for each, place in known.items()}:
            self._fetch()
        unread = {each: self._unread(each, place) for each, place in known.items()}
        if None in unread.values():
            return Standing(is_lost=True)
        if device not in known:
            return Standing(is_shared=bool(known) and device in self._tips)
        return Standing(is_shared=any(batch.name != known[device].name for batch in (unread[device] or [])[-1:]))

    def pull(self, position: str) -> Iterator[Page]:
        """All branches are read together, since every throwaway machine leaves one."""
        known, behind = _places(position), set[str]()
        unread = self._log({device: tip for device, tip in self._tips.items() if device not in known})
        for device, place in known.items():
            unread += (batches := self._unread(device, place) or [])
            names = [batch.name for batch in batches]
            behind.update(names[: names.index(place.name)] if place.name in names else ())
        for batches in self._read(unread):
            parcels = [
                Parcel(line, OWN, source=f"eunoe/{batch.device}, commit {batch.commit[:10]}, line {number}")
                for batch in batches
                for number, line in enumerate(batch.data.split(b"\n"), 1)
                if line.strip()
            ]
            known |= {batch.device: _Place(batch.commit, batch.name) for batch in batches if batch.name not in behind}
            yield Page(parcels, json.dumps(known))

    def push(self, device: str, position: str, parcels: Sequence[Parcel]) -> str:
        known = _places(position)
        if (parent := known[device].commit if device in known else None) != self._tips.get(device):
            raise Outrun("The remote has changed. Run `eunoe sync` again.")
        batch = _Batch(device, "", new_uid(), data=b"".join(parcel.line + b"\n" for parcel in parcels))
        self._write(device, parent, [batch])
        self._local("gc", "--auto", "--quiet")  # a fetch does this too, but the only busy machine never fetches
        return json.dumps(known | {device: _Place(self._tips[device], batch.name)})

    def scrub(self, clean: Callable[[bytes], bytes | None]) -> None:
        """Any device rewrites any branch, since the one that wrote the text may be gone for good."""
        self._fetch()
        for device, batches in groupby(
            chain.from_iterable(self._read(self._log(self._tips))), lambda each: each.device
        ):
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
        self._local("repack", "-a", "-d", "-q")
        self._local("prune")

    def listing(self) -> Tips:
        self._prepare()
        return _tips(self._remote("ls-remote", git_command.REMOTE, f"{BRANCHES}*"), BRANCHES)

    def _prepare(self) -> bool:
        """True if there was no cache."""
        if mishaps.is_whole_git(self._cache):
            return False
        self.discard()
        disk.make_folder(self._cache)
        self._local("init", "--quiet", "--bare", "--template=", "--object-format=sha1")
        return True

    def _fetch(self) -> None:
        try:
            options = "--quiet", "--prune", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules"
            quicker = [_FROM_A_FOLDER] * os.path.isdir(self._url)
            self._remote("fetch", *options, *quicker, git_command.REMOTE, f"+{BRANCHES}*:{_LOCAL}*")
        except Unavailable:
            self.listing()  # if the remote answers, the fault may be the cache's
            self.discard()
            raise
        self._tips = _tips(self._local("for-each-ref", "--format=%(objectname)%09%(refname)", _LOCAL), _LOCAL)

    def discard(self) -> None:
        with suppress(OSError):
            disk.remove_folder(self._cache)

    def _unread(self, device: str, place: _Place) -> list[_Batch] | None:
        """None if the branch has lost that place. Of a rewritten one: the cleaned batches before it, and it, too."""
        if not (tip := self._tips.get(device)):
            return None
        if tip == place.commit:
            return []
        if not git_command.run(self._cache, self._url, ["merge-base", "--is-ancestor", place.commit, tip]).returncode:
            return self._log({device: tip}, f"^{place.commit}")
        batches = self._log({device: tip})
        at = next((n for n, batch in enumerate(batches) if batch.name == place.name), None)
        return None if at is None else [batch for n, batch in enumerate(batches) if n >= at or batch.is_cleaned]

    def _log(self, tips: Tips, *limits: str) -> list[_Batch]:
        """One branch after another, each from its oldest batch."""
        wanted = "".join(f"{each}\n" for each in (*tips.values(), *limits)).encode()
        listing = "rev-list", "--first-parent", "--format=%H %P%x09%s", "--stdin"
        rows = self._local(*listing, stdin=wanted).decode(errors="replace") if tips else ""
        commits = {row[0]: row[1:] for row in re.findall(r"(?m)^(\w+) (\w*)[\w ]*\t(.*)", rows)}
        found = []
        for device, commit in tips.items():
            while commit in commits:
                parent, subject = commits[commit]
                named = re.fullmatch(_SUBJECT, subject)  # a person may have committed there
                found.append(_Batch(device, commit, named[1] if named else commit[:32], bool(named and named[2])))
                commit = parent
        return found[::-1]

    def _read(self, batches: list[_Batch]) -> Iterator[list[_Batch]]:
        wanted = "".join(f"{batch.commit}:{_FILE}\n" for batch in batches).encode()
        rows = self._local("cat-file", "--batch-check", stdin=wanted).splitlines() if batches else []
        group, size = list[_Batch](), 0
        for batch, row in zip(batches, rows, strict=True):
            blob, kind, *length = row.decode().split()
            group.append(batch._replace(blob=blob if kind == "blob" else ""))
            if (size := size + sum(map(int, length))) >= _AT_ONCE or batch is batches[-1]:
                yield self._filled(group)
                group, size = [], 0

    def _filled(self, batches: list[_Batch]) -> list[_Batch]:
        wanted = [f"{batch.blob}\n".encode() for batch in batches if batch.blob]
        blobs = iter(git.blobs(self._local("cat-file", "--batch", stdin=b"".join(wanted)), len(wanted)))
        return [batch._replace(data=cast(bytes, next(blobs))) if batch.blob else batch for batch in batches]

    def _write(self, device: str, parent: str | None, batches: Sequence[_Batch]) -> None:
        """Refused if the branch is not as it was last read."""
        ref, branch, expected = _LOCAL + device, BRANCHES + device, self._tips.get(device, "")
        stream = [f"reset {ref}\n".encode(), f"from {parent}\n".encode() * bool(parent)]
        for batch in batches:
            subject = f"Batch {batch.name}{' (cleaned)' * batch.is_cleaned} [skip ci]\n"
            header = f"commit {ref}\nmark :1\ncommitter Eunoe <eunoe@localhost> {int(time.time())} +0000\n"
            stream.append(
                f"{header}data {len(subject)}\n{subject}deleteall\nM 100644 {batch.blob or 'inline'} {_FILE}\n".encode()
            )
            stream += [] if batch.blob else [git.data_command(batch.data)]
        ending = b"get-mark :1\ndone\n"
        tip = (
            self._local("fast-import", "--quiet", "--force", "--done", stdin=b"".join([*stream, ending]))
            .decode()
            .strip()
        )
        try:
            options = "--quiet", "--no-verify", "--no-signed", "--no-follow-tags", "--no-recurse-submodules"
            lease, step = f"--force-with-lease={branch}:{expected}", _CHECK if (parent or "") == expected else _ALLOW
            self._remote("push", *options, lease, git_command.REMOTE, f"{tip}:{branch}", step=step)
        except Unavailable:
            if self.listing().get(device, "") != expected:
                raise Outrun("Other machines keep changing the remote. Run `eunoe sync` again.") from None
            raise
        self._tips[device] = tip

    def _remote(self, *arguments: str, step: str = _CHECK) -> bytes:
        done = git_command.run(self._cache, self._url, arguments)
        if done.returncode:
            why = mishaps.of_git(self._cache, done.returncode, done.stderr) or step
            said = f"{git_command.said(done, self._url)} " * bool(done.stderr)
            raise Unavailable(f"git {arguments[0]} failed with {git_command.shown(self._url)}: {said}{why}")
        return done.stdout

    def _local(self, *arguments: str, stdin: bytes = b"") -> bytes:
        done = git_command.run(self._cache, self._url, arguments, stdin)
        if done.returncode:
            why = mishaps.of_git(self._cache, done.returncode, done.stderr)
            self.discard()
            why = why or f"{git_command.said(done, self._url)} Run `eunoe sync` to fetch it anew."
            raise Unavailable(f"git {arguments[0]} failed in {self._cache}: {why}")
        return done.stdout


def _places(position: str) -> dict[str, _Place]:
    return {device: _Place(*place) for device, place in json.loads(position or "{}").items()}


def _tips(rows: bytes, prefix: str) -> Tips:
    found = re.findall(rf"(?m)^(\w+)\t{prefix}([0-9a-f]{{32}})$", rows.decode(errors="replace"))
    return {device: commit for commit, device in found}
