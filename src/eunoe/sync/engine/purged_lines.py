"""The table of lines that a purge removed from synced versions of memory files. It keeps only short digests."""

from collections.abc import Collection, Iterable

from eunoe.store.database import Database, digest

_DIGITS = 10


def key(line: str) -> str:
    """Return the digest under which a purged line is stored."""
    return digest("purged", line)[:_DIGITS]


def of_version(db: Database, uid: str) -> set[str]:
    """Return the keys of the lines that were purged from one version."""
    return set(db.column("SELECT digest FROM purged_lines WHERE version_uid = ?", uid))


def by_version(db: Database) -> dict[str, set[str]]:
    """Return the keys of all purged lines, by the uid of their version."""
    found: dict[str, set[str]] = {}
    for uid, line in db.run("SELECT version_uid, digest FROM purged_lines"):
        found.setdefault(uid, set()).add(line)
    return found


def add(db: Database, uid: str, lines: Iterable[str]) -> None:
    db.run_many("INSERT OR IGNORE INTO purged_lines VALUES (?, ?)", [(uid, key(line)) for line in lines])


def remove(text: str, keys: Collection[str]) -> str:
    """Return the text without these lines. Blank lines and rules stay, since they hold its structure."""
    return "\n".join(line for line in text.split("\n") if not any(map(str.isalnum, line)) or key(line) not in keys)
