"""Whether a home is on a network or shared-folder mount, and so how its databases keep their journals."""

import os
import re
import sys

from eunoe import home as disk

# Where processes cannot share the memory of a write-ahead log. Windows says "remote" of any such drive.
_SHARED = (
    *("nfs", "nfs4", "cifs", "smb3", "smbfs", "afpfs", "afs", "ceph", "glusterfs", "lustre", "davfs", "webdav"),
    *("sshfs", "rclone", "s3fs", "gcsfuse", "9p", "drvfs", "vboxsf", "vmhgfs-fuse", "prl_fs", "virtiofs", "remote"),
)


def shared(folder: str) -> str | None:
    """The kind of the mount, if it is one of those."""
    inside = os.path.join(os.path.realpath(folder), "")
    around = [(place, kinds) for place, kinds in listing() if inside.startswith(os.path.join(place, ""))]
    unlisted = "", ["remote"] * inside.startswith("\\\\")
    _, kinds = max(reversed(around), key=lambda each: len(each[0]), default=unlisted)
    return next((kind for each in kinds if (kind := each.removeprefix("fuse.")) in _SHARED), None)


def journal_mode(home: str) -> str:
    """A rollback journal needs only locks. Its price is that a writer waits for readers."""
    return "delete" if shared(home) else "wal"


def listing() -> list[tuple[str, list[str]]]:
    """Each mount's folder, with its type and options. A later one covers an earlier."""
    if sys.platform == "linux":  # a hook may be what makes the store, and psutil is slow to load
        rows = (line.split(" ") for line in disk.read("/proc/self/mounts").split("\n") if line)
        return [(re.sub(r"\\([0-7]{3})", lambda code: chr(int(code[1], 8)), row[1]), [row[2]]) for row in rows]
    import psutil

    return [(each.mountpoint, [each.fstype, *each.opts.split(",")]) for each in psutil.disk_partitions(all=True)]
