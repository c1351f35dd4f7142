"""The uids of erased memories. They are kept outside the database, so that no restored copy forgets them."""

import os

from eunoe import home as files


def read(home: str) -> set[str]:
    return set(files.read(os.path.join(home, "tombstones")).split())


def add(home: str, uid: str) -> None:
    """Call with the store's write lock held, which keeps two erasures from losing each other's uid."""
    lines = "".join(f"{each}\n" for each in sorted(read(home) | {uid}))
    files.write(os.path.join(home, "tombstones"), lines, durable=True)
