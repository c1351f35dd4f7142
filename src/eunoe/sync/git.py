"""The transport through a git remote. Each device appends commits to a branch of its own, and nothing is merged.

A commit holds one file: the records that it adds. A branch is rewritten only to take erased text out.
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
from eunoe.store.schedule import SYNC_CACHE
from eunoe.sync import running
from eunoe.sync.transport import Outrun, Page, Parcel, Standing

BRANCHES, _LOCAL = "refs/heads/eunoe/", "refs/devices/"
_FILE = "records.jsonl"
_AT_ONCE = 8_000_000  # bytes read by one git process

Tips = dict[str, str]  # each device's last commit


class _Batch(NamedTuple):
    commit: str
    blob: str  # empty if the commit has no such file
    data: bytes = b""


class GitRemote:
    def __init__(self, home: str, url: str) -> None:
        self._cache, self._url = os.path.join(home, SYNC_CACHE), url
        self._tips: Tips = {}

    def open(self, device: str, position: str) -> Standing:
        known: Tips = json.loads(position or "{}")
        is_new = self._prepare()
        self._tips = self.listing()
        if is_new or self._tips != known:
            self._fetch()
        is_lost = not all(self._follows(self._tips.get(each), commit) for each, commit in known.items())
        return Standing(is_lost, bool(known) and not is_lost and self._tips.get(device) != known.get(device))

    def pull(self, position: str) -> Iterator[Page]:
        known: Tips = json.loads(position or "{}")
        for device, tip in self._tips.items():
            for batches in self._read(tip, known.get(device)) if known.get(device) != tip else ():
                parcels = [
                    Parcel(line, OWN, source=f"eunoe/{device}, commit {batch.commit[:10]}, line {number}")
                    for batch in batches
                    for number, line in enumerate(batch.data.split(b"\n"), 1)
                    if line.strip()
                ]
                known[device] = batches[-1].commit
                yield Page(parcels, json.dumps(known))

    def push(self, device: str, position: str, parcels: Sequence[Parcel]) -> str:
        known: Tips = json.loads(position or "{}")
        if known.get(device) != self._tips.get(device):
            raise Outrun("The remote has changed. Run `eunoe sync` again.")
        self._write(device, known.get(device), [b"".join(parcel.line + b"\n" for parcel in parcels)])
        return json.dumps(known | {device: self._tips[device]})

    def scrub(self, clean: Callable[[bytes], bytes | None]) -> None:
        """Any device rewrites any branch, since the one that wrote the text may be gone for good."""
        self._fetch()
        for device, tip in list(self._tips.items()):
            parent, rest = None, list[bytes | str]()
            for batch in (batch for batches in self._read(tip, None) for batch in batches):
                lines = batch.data.split(b"\n")
                if (kept := [line and clean(line) for line in lines]) != lines:
                    rest.append(b"".join(line + b"\n" for line in kept if line))
                elif rest:
                    rest.append(batch.blob or b"")
                else:
                    parent = batch.commit
            if rest:
                self._write(device, parent, rest)
        self._local("repack", "-a", "-d", "-q")
        self._local("prune")

    def listing(self) -> Tips:
        self._prepare()
        return _tips(self._remote("ls-remote", "origin", f"{BRANCHES}*"), BRANCHES)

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
            self._remote("fetch", *options, "origin", f"+{BRANCHES}*:{_LOCAL}*")
        except Unavailable:
            self.listing()  # if the remote answers, the fault may be the cache's
            self.discard()
            raise
        self._tips = _tips(self._local("for-each-ref", "--format=%(objectname)%09%(refname)", _LOCAL), _LOCAL)

    def discard(self) -> None:
        shutil.rmtree(self._cache, ignore_errors=True)

    def _follows(self, tip: str | None, commit: str) -> bool:
        if not tip or tip == commit:
            return bool(tip)
        return running.git(self._cache, self._url, ["merge-base", "--is-ancestor", commit, tip]).returncode == 0

    def _read(self, tip: str, after: str | None) -> Iterator[list[_Batch]]:
        commits = (
            self._local("rev-list", "--reverse", "--first-parent", tip, *[f"^{after}"] * bool(after)).decode().split()
        )
        wanted = "".join(f"{commit}:{_FILE}\n" for commit in commits).encode()
        group, size = list[_Batch](), 0
        for commit, row in zip(
            commits, self._local("cat-file", "--batch-check", stdin=wanted).splitlines(), strict=True
        ):
            blob, kind, *length = row.decode().split()
            group.append(_Batch(commit, blob if kind == "blob" else ""))
            if (size := size + sum(map(int, length))) >= _AT_ONCE or commit == commits[-1]:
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

    def _write(self, device: str, parent: str | None, contents: Sequence[bytes | str]) -> None:
        """One commit for each content, or for each id of a blob. Refused if the branch is not as it was last read."""
        ref, branch, expected = _LOCAL + device, BRANCHES + device, self._tips.get(device, "")
        stream = [f"reset {ref}\n".encode(), f"from {parent}\n".encode() * bool(parent)]
        for content in contents:
            header = f"commit {ref}\nmark :1\ncommitter Eunoe <eunoe@localhost> {int(time.time())} +0000\n"
            stream.append(f"{header}data 22\nAdd records [skip ci]\ndeleteall\n".encode())
            if isinstance(content, str):
                stream.append(f"M 100644 {content} {_FILE}\n".encode())
            else:
                stream.append(b"M 100644 inline %s\ndata %d\n%s\n" % (_FILE.encode(), len(content), content))
        ending = b"get-mark :1\ndone\n"
        tip = (
            self._local("fast-import", "--quiet", "--force", "--done", stdin=b"".join([*stream, ending]))
            .decode()
            .strip()
        )
        try:
            options = "--quiet", "--no-verify", "--no-signed", "--no-follow-tags", "--no-recurse-submodules"
            self._remote("push", *options, f"--force-with-lease={branch}:{expected}", "origin", f"{tip}:{branch}")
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


def _tips(rows: bytes, prefix: str) -> Tips:
    found = re.findall(rf"(?m)^(\w+)\t{prefix}([0-9a-f]{{32}})$", rows.decode(errors="replace"))
    return {device: commit for commit, device in found}
