"""Projects that arrive. Each device has its own uid for a project, and `uid:` aliases say which are the same."""

from msgspec.structs import replace

from eunoe.memories import projects, roster, verdicts
from eunoe.memories.projects import Project
from eunoe.store import changes
from eunoe.store.database import Database
from eunoe.sync import records, rule, stored
from eunoe.sync.channel import Channel


def take(channel: Channel, record: records.Project) -> bool:
    """False if it was nothing new."""
    db = channel.db
    found = _same(db, record) or [project_for(db, record.uid)]
    states = {each: state for each in found if (state := stored.project(db, each.uid))}
    target = max(found, key=lambda each: (each in states, projects.has_folder(db, each.id), -each.id))
    record = replace(record, uid=target.uid)
    joined = rule.join([record, *states.values()])
    joined.aliases |= {f"uid:{each.uid}": 1 for each in found}
    if joined == states.get(target) and len(found) == 1:
        if joined == record:
            channel.hold("subject = ? AND kind = 'project'", target.uid)
        return False
    for each in found:
        if each != target:
            roster.dissolve(db, each, target)
    # Memory files lie in a folder with the name that their project had.
    former = {f"name:{each.name}": 1 for each in states}
    _show(db, target, joined.name, former | joined.aliases, is_new=target not in states)
    held = channel.bit * (joined == record)
    changes.mark(db, target.uid, "project", target.uid, (joined.name, joined.aliases), joined.count, held=held)
    if len(found) > 1:
        verdicts.settle_all(db)
    channel.look_at_projects()
    return True


def project_for(db: Database, uid: str) -> Project:
    """A memory may come before its project, which then has a stand-in name until its record follows."""
    if project := projects.with_uid(db, uid):
        return project
    name = projects.free_name(db, f"project-{uid[:6]}", f"project-{uid[:12]}")
    return Project(db.insert("projects", uid=uid, name=name), uid, name)


def _same(db: Database, record: records.Project) -> list[Project]:
    aliases = [alias for alias, count in record.aliases.items() if count % 2]
    found = [projects.with_uid(db, alias[4:]) for alias in aliases if alias.startswith("uid:")]
    is_known = any(each and changes.has(db, "project", each.uid) for each in found)
    # A name is enough only where neither side has anything better, or where ours waits for its repository.
    if not is_known and (namesake := projects.named(db, record.name)):
        is_enough = not _identifies(aliases) or _was_only_named(db, namesake)
        found += [namesake] * (is_enough and not _identifies(projects.stored_aliases(db, namesake.id)))
    return [each for each in dict.fromkeys([*found, projects.known_as(db, aliases)]) if each]


def _was_only_named(db: Database, project: Project) -> bool:
    """By an import or by --project, on this device. One that has come from another may have a folder there."""
    has_come = db.value("SELECT held FROM changes WHERE subject = ? AND kind = 'project'", project.uid)
    is_joined = any(alias.startswith("uid:") for alias in projects.stored_aliases(db, project.id))
    return not (has_come or is_joined or projects.has_folder(db, project.id))


def _identifies(aliases: list[str]) -> bool:
    return any(alias.startswith(("remote:", "root:")) for alias in aliases)


def _show(db: Database, project: Project, name: str, aliases: dict[str, int], *, is_new: bool) -> None:
    """A name that another project has on this device stays with that one."""
    if projects.named(db, name) not in (None, project):
        remote = next((alias for alias in sorted(aliases) if alias.startswith("remote:") and aliases[alias] % 2), "")
        longer = projects.as_name("-".join(remote.split("/")[1:][-2:]))[:190] or name[:190]
        name = projects.free_name(db, name, longer) if is_new else project.name
    db.update("projects", project.id, name=name)
    for alias, count in aliases.items():
        is_taken = alias.startswith("name:") and db.value(
            "SELECT 1 FROM projects WHERE name = ? UNION SELECT 1 FROM aliases WHERE alias = ? AND project_id != ?",
            *(alias[5:], alias, project.id),
        )
        if count % 2 and alias != f"uid:{project.uid}" and not is_taken:
            db.run("INSERT OR IGNORE INTO aliases VALUES (?, ?)", alias, project.id)
        else:
            db.run("DELETE FROM aliases WHERE alias = ? AND project_id = ?", alias, project.id)
