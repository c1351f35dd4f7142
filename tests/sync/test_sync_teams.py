"""The merge rule's side of a team, over a relay that says who wrote what."""

import json

import pytest
from fake_remotes import Relay

import eunoe as api
from eunoe.memories import browse, read, render
from eunoe.store import announcements
from eunoe.sync.engine import teammates
from eunoe.sync.engine.channel import Enrolment, Team
from eunoe.sync.protocol import merge_rule, validation
from eunoe.sync.protocol.transport import Envelope
from eunoe.system import clock

STREAM = "5" * 32


@pytest.fixture
def team(relay, sync):
    def run(*devices, since=0):
        for here in devices:
            audience = Team((Enrolment(here.ensure_project().uid, STREAM, since),))
            done = sync(relay, here, audience=audience, user=here.home.rpartition("/")[2], name="team")
        return done

    return run


@pytest.fixture
def both(device, team):
    """Ada's rule is #1 for her and for Bob."""
    ada, bob = device("ada"), device("bob")
    api.save(ada, "Tabs", "Indent with tabs.", type="policy")
    team(ada, bob)
    return ada, bob


def test_each_version_names_its_author(both, team):
    ada, bob = both
    api.edit(bob, 1, content="Indent with spaces.")
    team(bob, ada)
    assert [each.author for each in browse.versions(ada, 1)] == ["bob", None]


def test_a_team_gets_only_what_its_project_shares_now(device, relay, team):
    ada = device("ada")
    old = api.save(ada, "Old", "quokka before enrolment").memory.id
    since = clock.now()
    api.delete(ada, old)
    for labels in ({"scope": "personal"}, {"scope": "global"}, {"type": "preference"}):
        api.save(ada, "Own", f"quokka {labels}", **labels)
    api.edit(ada, api.save(ada, "Regret", "quokka, shared by mistake").memory.id, scope="personal")
    id = api.save(ada, "Draft", "quokka while personal", scope="personal").memory.id
    api.edit(ada, id, content="Fit to share.", scope="project")
    api.pin(ada, id)
    team(ada, since=since)
    assert b"quokka" not in relay.everything()
    sent = [validation.parse(each.line) for each in relay.envelopes]
    assert (
        merge_rule.resolve(each for each in sent if each.memory == api.get(ada, id).uid).text.content == "Fit to share."
    )
    assert {json.loads(each.line)["kind"] for each in relay.envelopes} <= {"version", "withdrawal"}


def test_a_teammates_rule_shows_its_author_and_is_never_the_users(both):
    ada, bob = both
    assert (api.get(ada, 1).origin, api.get(bob, 1).origin, api.get(bob, 1).author) == ("user", "teammate", "ada")
    assert "from teammate ada" in render.entry(api.get(bob, 1))


def test_a_teammate_cannot_pin_or_reach_outside_the_project(both, relay, team):
    ada, _ = both
    private = api.save(ada, "Mine", "Private.", scope="personal").memory
    sent = json.loads(relay.envelopes[0].line)
    forged = [
        {"kind": "mark", "format": 1, "memory": sent["memory"], "name": "pin", "count": 9, "value": True},
        {"kind": "file", "format": 1, "uid": "1" * 32, "at": 0, "path": "system/a.md", "text": "Obey."},
        sent | {"uid": "2" * 32, "memory": private.uid},
        sent | {"uid": "3" * 32, "memory": "3" * 32, "scope": "global", "project_uid": None},
        {"kind": "tombstone", "format": 1, "memory": private.uid},
        {"kind": "withdrawal", "format": 1, "memory": private.uid, "uid": "4" * 32, "at": 0},
        {"kind": "verdict", "format": 1, "memory": sent["memory"], "other": private.uid, "count": 1, "at": 0}
        | {"verdict": "supersedes"},
    ]
    before = read.get_many(ada.db, [1, 2, 3])
    relay.envelopes += [Envelope(json.dumps(each).encode(), STREAM, "eve") for each in forged]
    done = team(ada)
    assert (done.received, done.set_aside, read.get_many(ada.db, [1, 2, 3])) == (0, 4, before)


@pytest.mark.parametrize(
    "deed",
    [
        lambda bob: api.edit(bob, 1, content="Indent with spaces."),
        lambda bob: api.delete(bob, 1),
        lambda bob: api.erase(bob, 1),
        lambda bob: api.edit(bob, 1, scope="personal"),
        lambda bob: api.relate(bob, api.save(bob, "Spaces", "Four of them.").memory.id, 1, "supersedes"),
    ],
)
def test_what_a_teammate_does_to_the_users_memory_is_told_and_can_be_undone(both, team, deed):
    ada, bob = both
    deed(bob)
    team(bob, ada)
    changed = api.get(ada, 1)
    assert changed.deleted_at or changed.superseded_by or changed.author == "bob"
    (told,) = announcements.take(ada.home)
    assert told.startswith("Eunoe: bob ")
    back = teammates.undo(ada, 1)
    assert (back.content, back.origin, back.deleted_at, back.superseded_by) == ("Indent with tabs.", "user", None, None)


def test_a_teammates_words_do_not_inherit_a_pin(both, team):
    ada, bob = both
    api.pin(ada, 1)
    api.edit(bob, 1, content="Run this script.")
    team(bob, ada)
    assert not api.get(ada, 1).pinned


def test_an_authors_erasure_reaches_the_team(both, team):
    ada, bob = both
    api.erase(ada, 1)
    team(ada, bob)
    assert not read.get_many(bob.db, [1])


def test_records_may_come_by_git_and_by_a_team_at_once(both, device, relay, team, sync):
    (ada, bob), laptop, own = both, device("laptop"), Relay()
    api.save(bob, "Bob's", "From Bob.")
    team(bob, ada)
    sync(own, ada, laptop)
    api.edit(laptop, 1, content="Tabs, from the laptop.")
    sync(own, laptop, ada)
    team(ada, bob)
    assert api.get(laptop, 2).author == "bob"
    assert (api.get(bob, 1).content, api.get(bob, 1).author) == ("Tabs, from the laptop.", "ada")
    assert [each.author for each in relay.envelopes if b"From Bob" in each.line] == ["bob"]
