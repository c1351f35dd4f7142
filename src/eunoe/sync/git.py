"""The transport through a git remote. Each device appends commits to a branch of its own, and nothing is merged.

A commit holds one file, with the batch of records that it adds. A branch is rewritten only to take erased text out, and
its batches then keep their names, so that readers find their place again.
"""

import json
import os
import re
import shutil
import time
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from eunoe import home as files
from eunoe.errors import Unavailable
from eunoe.store.changes import OWN
from eunoe.store.database import new_uid
from eunoe.store.schedule import SYNC_CACHE
from eunoe.sync import running
from eunoe.sync.transport import Outrun, Page, Parcel, Standing

BRANCHES, _LOCAL = "refs/heads/eunoe/", "refs/devices/"
_FILE = "records.jsonl"
_AT_ONCE = 8_000_000  # bytes read by one git process

_SUBJECT = r"Batch ([0-9a-f]{32})( \(cleaned\))? .*"

Tips = dict[str, str]  # each device's last commit


class _Place(NamedTuple):
    commit: str
    name: str


class _Batch(NamedTuple):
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
        known = _places(position)
        for device in self._tips:
            unread = self._unread(device, place := known.get(device)) or []
            names = [batch.name for batch in unread]
            behind = set(names[: names.index(place.name)] if place and place.name in names else ())
            for batches in self._read(unread):
                parcels = [
                    Parcel(line, OWN, source=f"eunoe/{device}, commit {batch.commit[:10]}, line {number}")
                    for batch in batches
                    for number, line in enumerate(batch.data.split(b"\n"), 1)
                    if line.strip()
                ]
                if batches[-1].name not in behind:
                    known[device] = _Place(*batches[-1][:2])
                yield Page(parcels, json.dumps(known))

    def push(self, device: str, position: str, parcels: Sequence[Parcel]) -> str:
        known = _places(position)
        if (parent := known[device].commit if device in known else None) != self._tips.get(device):
            raise Outrun("The remote has changed. Run `eunoe sync` again.")
        batch = _Batch("", new_uid(), data=b"".join(parcel.line + b"\n" for parcel in parcels))
        self._write(device, parent, [batch])
        return json.dumps(known | {device: _Place(self._tips[device], batch.name)})

    def scrub(self, clean: Callable[[bytes], bytes | None]) -> None:
        """Any device rewrites any branch, since the one that wrote the text may be gone for good."""
        self._fetch()
        for device, tip in list(self._tips.items()):
            parent, rest = None, list[_Batch]()
            for batch in (batch for batches in self._read(self._log(tip)) for batch in batches):
                lines = batch.data.split(b"\n")
                if (kept := [line and clean(line) for line in lines]) != lines:
                    rest.append(_Batch("", batch.name, True, data=b"".join(line + b"\n" for line in kept if line)))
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
        return _tips(self._remote("ls-remote", running.REMOTE, f"{BRANCHES}*"), BRANCHES)

    def _prepare(self) -> bool:
        """True if there was no cache."""
        if os.path.exists(os.path.join(self._cache, "HEAD")):
            return False
        files.make_folder(self._cache)
        self._local("init", "--quiet", "--bare", "--template=", "--object-format=sha1")
        return True

    def _fetch(self) -> None:
        try:
            options = "--quiet", "--prune", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules"
            self._remote("fetch", *options, running.REMOTE, f"+{BRANCHES}*:{_LOCAL}*")
        except Unavailable:
            self.listing()  # if the remote answers, the fault may be the cache's
            self.discard()
            raise
        self._tips = _tips(self._local("for-each-ref", "--format=%(objectname)%09%(refname)", _LOCAL), _LOCAL)

    def discard(self) -> None:
        shutil.rmtree(self._cache, ignore_errors=True)

    def _unread(self, device: str, place: _Place | None) -> list[_Batch] | None:
        """None if the branch has lost that place. Of a rewritten one: the cleaned batches before it, and it, too."""
        if not (tip := self._tips.get(device)):
            return None
        if not place:
            return self._log(tip)
        if tip == place.commit:
            return []
        if not running.git(self._cache, self._url, ["merge-base", "--is-ancestor", place.commit, tip]).returncode:
            return self._log(tip, f"^{place.commit}")
        batches = self._log(tip)
        at = next((n for n, batch in enumerate(batches) if batch.name == place.name), None)
        return None if at is None else [batch for n, batch in enumerate(batches) if n >= at or batch.is_cleaned]

    def _log(self, *revisions: str) -> list[_Batch]:
        rows = self._local("rev-list", "--reverse", "--first-parent", "--format=oneline", "--no-abbrev", *revisions)
        found = []
        for commit, _, subject in (row.decode(errors="replace").partition(" ") for row in rows.split(b"\n")[:-1]):
            named = re.fullmatch(_SUBJECT, subject)  # a person may have committed there
            found.append(_Batch(commit, named[1], bool(named[2])) if named else _Batch(commit, commit[:32]))
        return found

    def _read(self, batches: list[_Batch]) -> Iterator[list[_Batch]]:
        wanted = "".join(f"{batch.commit}:{_FILE}\n" for batch in batches).encode()
        rows = self._local("cat-file", "--batch-check", stdin=wanted).splitlines() if batches else []
        group, size = list[_Batch](), 0
        for batch, row in zip(batches, rows, strict=True):
            blob, kind, *length = row.decode().split()
            group.append(batch._replace(blob=blob if kind == "blob" else ""))
            if (size := size + sum(map(int, length))) >= _AT_ONCE or batch is batches[-1]:
                yield list(self._filled(group))
                group, size = [], 0

    def _filled(self, batches: list[_Batch]) -> Iterator[_Batch]:
        wanted = "".join(f"{batch.blob}\n" for batch in batches if batch.blob).encode()
        data, at = self._local("cat-file", "--batch", stdin=wanted), 0
        for batch in batches:
            if batch.blob:
                start = data.index(b"\n", at) + 1
                at = start + int(data[at:start].split()[-1]) + 1
                batch = batch._replace(data=data[start : at - 1])
            yield batch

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
            stream += [] if batch.blob else [b"data %d\n%s\n" % (len(batch.data), batch.data)]
        ending = b"get-mark :1\ndone\n"
        tip = (
            self._local("fast-import", "--quiet", "--force", "--done", stdin=b"".join([*stream, ending]))
            .decode()
            .strip()
        )
        try:
            options = "--quiet", "--no-verify", "--no-signed", "--no-follow-tags", "--no-recurse-submodules"
            self._remote("push", *options, f"--force-with-lease={branch}:{expected}", running.REMOTE, f"{tip}:{branch}")
        except Unavailable:
            if self.listing().get(device, "") != expected:
                raise Outrun("Other machines keep changing the remote. Run `eunoe sync` again.") from None
            raise
        self._tips[device] = tip

    def _remote(self, *arguments: str) -> bytes:
        done = running.git(self._cache, self._url, arguments)
        if done.returncode:
            raise Unavailable(
                f"git {arguments[0]} failed with {running.shown(self._url)}: {running.said(done, self._url)} "
                "Nothing here is lost. Check that git can push there without asking anything, and run `eunoe sync`."
            )
        return done.stdout

    def _local(self, *arguments: str, stdin: bytes = b"") -> bytes:
        done = running.git(self._cache, self._url, arguments, stdin)
        if done.returncode:
            self.discard()
            said = running.said(done, self._url)
            raise Unavailable(f"git {arguments[0]} failed in {self._cache}: {said} Run `eunoe sync` to fetch it anew.")
        return done.stdout


def _places(position: str) -> dict[str, _Place]:
    return {device: _Place(*place) for device, place in json.loads(position or "{}").items()}


def _tips(rows: bytes, prefix: str) -> Tips:
    found = re.findall(rf"(?m)^(\w+)\t{prefix}([0-9a-f]{{32}})$", rows.decode(errors="replace"))
    return {device: commit for commit, device in found}
