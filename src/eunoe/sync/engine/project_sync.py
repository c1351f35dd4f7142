"""Matching received projects with local ones. Each device has its own uid for a project; `uid:` aliases link them."""

from msgspec.structs import replace

from eunoe.memories import project_moves, projects, verdicts
from eunoe.memories.projects import Project
from eunoe.store import changes
from eunoe.store.database import Database
from eunoe.sync.engine import row_records
from eunoe.sync.engine.channel import Channel
from eunoe.sync.protocol import merge_rule, records


def receive(channel: Channel, record: records.Project) -> bool:
    """Store a received project, merging all local ones that match it into one. Return whether anything changed."""
    db = channel.db
    found = _find_matches(db, record) or [ensure(db, record.uid)]
    states = {each: state for each in found if (state := row_records.project(db, each.uid))}
    target = max(found, key=lambda each: (each in states, projects.has_folder(db, each.id), -each.id))
    record = replace(record, uid=target.uid)
    merged = merge_rule.merge_projects([record, *states.values()])
    merged.aliases |= {f"uid:{each.uid}": 1 for each in found}
    if merged == states.get(target) and len(found) == 1:
        if merged == record:
            channel.mark_seen("subject = ? AND kind = 'project'", target.uid)
        return False
    for each in found:
        if each != target:
            project_moves.dissolve(db, each, target)
    # Memory files lie in a folder with the name that their project had.
    former = {f"name:{each.name}": 1 for each in states}
    _set_name_and_aliases(db, target, merged.name, former | merged.aliases, is_new=target not in states)
    seen_by = channel.bit if merged == record else 0
    changes.set_mark(db, target.uid, "project", target.uid, (merged.name, merged.aliases), merged.count, held=seen_by)
    if len(found) > 1:
        verdicts.update_all_superseded(db)
    channel.clear_stream_cache()
    return True


def ensure(db: Database, uid: str) -> Project:
    """Return the project with this uid, creating it under a placeholder name if it is not known yet."""
    if project := projects.by_uid(db, uid):
        return project
    name = projects.free_name(db, f"project-{uid[:6]}", f"project-{uid[:12]}")
    return Project(db.insert("projects", uid=uid, name=name), uid, name)


def _find_matches(db: Database, record: records.Project) -> list[Project]:
    """Return the local projects that are the same as a received one, by uid, repository or name."""
    aliases = [alias for alias, count in record.aliases.items() if count % 2]
    found = [projects.by_uid(db, alias[4:]) for alias in aliases if alias.startswith("uid:")]
    is_known = any(each and changes.has(db, "project", each.uid) for each in found)
    # A name matches only if neither side has a repository, or if the local project was made by name alone.
    if not is_known and (namesake := projects.by_name(db, record.name)):
        is_enough = not _has_repository(aliases) or _was_only_named(db, namesake)
        if is_enough and not _has_repository(projects.stored_aliases(db, namesake.id)):
            found.append(namesake)
    return [each for each in dict.fromkeys([*found, projects.by_aliases(db, aliases)]) if each]


def _was_only_named(db: Database, project: Project) -> bool:
    """Return whether a project was made here by name alone, as by an import or by --project."""
    was_received = db.value("SELECT held FROM changes WHERE subject = ? AND kind = 'project'", project.uid)
    return not (was_received or projects.was_merged(db, project) or projects.has_folder(db, project.id))


def _has_repository(aliases: list[str]) -> bool:
    return any(alias.startswith(("remote:", "root:")) for alias in aliases)


def _set_name_and_aliases(db: Database, project: Project, name: str, aliases: dict[str, int], *, is_new: bool) -> None:
    """Rename a project, and add or delete its aliases as their counts say. It never takes another project's name."""
    if projects.by_name(db, name) not in (None, project):
        remote = next((alias for alias in sorted(aliases) if alias.startswith("remote:") and aliases[alias] % 2), "")
        longer = projects.as_name("-".join(remote.split("/")[1:][-2:]))[:190] or name[:190]
        name = projects.free_name(db, name, longer) if is_new else project.name
    db.update("projects", project.id, name=name)
    for alias, count in aliases.items():
        sql = "SELECT 1 FROM projects WHERE name = ? UNION SELECT 1 FROM aliases WHERE alias = ? AND project_id != ?"
        is_taken = alias.startswith("name:") and db.value(sql, alias[5:], alias, project.id)
        if count % 2 and alias != f"uid:{project.uid}" and not is_taken:
            db.run("INSERT OR IGNORE INTO aliases VALUES (?, ?)", alias, project.id)
        else:
            db.run("DELETE FROM aliases WHERE alias = ? AND project_id = ?", alias, project.id)
