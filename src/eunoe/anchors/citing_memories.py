"""Finding the memories that cite a file, a folder or a name, the most important first."""

import json
import os

from eunoe.memories import kinds
from eunoe.memories.workspace import Workspace

_CURRENT = "m.project_id = ? AND m.deleted_at IS NULL AND m.superseded_by IS NULL"
# Pins first, then rules, then decisions and fixes. A memory gains for citing few files or a definition, and if recent.
_SCORE = f"""
    3 * m.pinned
    + CASE WHEN m.type IN {kinds.RULE_TYPES} THEN 2
           WHEN m.type IN ('decision', 'bugfix', 'architecture') THEN 1 ELSE 0 END
    + 2.0 / (SELECT count(DISTINCT path) FROM anchors WHERE memory_id = m.id)
    + 0.5 * hit.is_specific
    + 1 / (1 + (unixepoch() - m.updated_at) / (30 * 86400.0))"""


def for_file(here: Workspace, path: str, limit: int) -> list[int]:
    """Return the ids of the memories that cite a file, or a missing file of the same name, most important first."""
    db, name = here.db, path.rpartition("/")[2]
    namesakes = db.column("SELECT DISTINCT path FROM anchors WHERE file_name = ?", name)
    paths = [each for each in namesakes if each == path or not os.path.lexists(os.path.join(here.place.root, each))]
    hits = """SELECT memory_id, kind FROM anchors WHERE file_name = ? AND path IN (SELECT value FROM json_each(?))
              UNION ALL
              SELECT a.memory_id, a.kind FROM findings f JOIN anchors a ON a.id = f.anchor_id
              WHERE f.path = ? AND f.state != 'fresh' AND f.root = ?"""
    return _ranked(here, limit, hits, name, json.dumps(paths), path, here.place.root)


def for_folder(here: Workspace, prefix: str, limit: int) -> list[int]:
    """Return the ids of the memories that cite a path under a folder."""
    hits = "SELECT memory_id, kind FROM anchors WHERE substr(path, 1, length(?)) = ?"
    return _ranked(here, limit, hits, prefix, prefix)


def for_name(here: Workspace, owner: str, name: str, limit: int) -> list[int]:
    """Return the ids of the memories that cite a definition or a setting. `owner` is its class or module, or ""."""
    hits = """SELECT memory_id, kind FROM anchors WHERE kind NOT IN ('path', 'commit')
              AND (name = ? OR substr('.' || name, -length(?)) = ? OR (name = ? AND instr(path, ?)))"""
    whole = f".{owner}.{name}" if owner else f".{name}"
    return _ranked(here, limit, hits, whole[1:], whole, whole, name, owner.replace(".", "/"))


def _ranked(here: Workspace, limit: int, hits: str, *values: str) -> list[int]:
    if not (project := here.project_on_disk):
        return []
    sql = f"""SELECT m.id FROM (SELECT memory_id, max(kind != 'path') AS is_specific FROM ({hits}) GROUP BY 1) hit
              CROSS JOIN memories m ON m.id = hit.memory_id WHERE {_CURRENT} ORDER BY {_SCORE} DESC, m.id DESC"""
    return here.db.column(f"{sql} LIMIT ?", *values, project.id, limit)
