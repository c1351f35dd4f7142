"""Detecting a network or shared-folder mount, which decides the journal mode of a home's databases."""

import os
import re
import sys

from eunoe.system import disk

# File systems on which processes cannot share the memory of a write-ahead log. Windows calls them "remote".
_SHARED = (
    *("nfs", "nfs4", "cifs", "smb3", "smbfs", "afpfs", "afs", "ceph", "glusterfs", "lustre", "davfs", "webdav"),
    *("sshfs", "rclone", "s3fs", "gcsfuse", "9p", "drvfs", "vboxsf", "vmhgfs-fuse", "prl_fs", "virtiofs", "remote"),
)


def shared_mount_type(folder: str) -> str | None:
    """Return the file system's type if a folder is on a network or shared mount."""
    inside = os.path.join(os.path.realpath(folder), "")
    enclosing = [(place, kinds) for place, kinds in listing() if inside.startswith(os.path.join(place, ""))]
    unlisted = "", ["remote"] if inside.startswith("\\\\") else []  # a UNC path
    _, kinds = max(reversed(enclosing), key=lambda each: len(each[0]), default=unlisted)
    return next((kind for each in kinds if (kind := each.removeprefix("fuse.")) in _SHARED), None)


def journal_mode(home: str) -> str:
    """Return SQLite's journal mode for a home. A shared mount gets the rollback journal, which needs only locks."""
    return "delete" if shared_mount_type(home) else "wal"


def listing() -> list[tuple[str, list[str]]]:
    """List this machine's mount points, each with its type and options. A later mount hides an earlier one."""
    if sys.platform == "linux":  # a hook may be what makes the store, and psutil is slow to load
        rows = (line.split(" ") for line in disk.read("/proc/self/mounts").split("\n") if line)
        return [(re.sub(r"\\([0-7]{3})", lambda code: chr(int(code[1], 8)), row[1]), [row[2]]) for row in rows]
    import psutil

    return [(each.mountpoint, [each.fstype, *each.opts.split(",")]) for each in psutil.disk_partitions(all=True)]
