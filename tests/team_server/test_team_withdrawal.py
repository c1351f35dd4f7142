"""A member's words reach a team only by their choice, and they can always take them back."""

import pytest
from cluster import enrol, sync
from msgspec.structs import replace
from support import eventually
from test_team_sharing import examined, holders, shown, texts

import eunoe as api
from eunoe.api.erasure import erase
from eunoe.errors import Invalid
from eunoe.sync.engine import row_records, teammates
from eunoe.sync.protocol import records, wire
from eunoe.sync.remotes import TEAM
from eunoe.sync.team import enrolment, private_memories, team_status
from eunoe.sync.team.client import TeamClient
from eunoe.system.progress import no_progress
from eunoe.team_server import projects

pytestmark = pytest.mark.xdist_group("team")

RULE = "Indent with tabs in every file. Lines may have 120 characters. Sort the imports."
PASTED = "The wombat vault opens with k7Qx92mWp4."


def erase_edited_out(here, id):
    return erase.erase_occurrences(here, erase.find_occurrences(here, id, only_edited_out=True), no_progress)


@pytest.fixture
def three(member):
    """Ada's rule is #1 for all."""
    ada, bob, cy = map(member, ("ada", "bob", "cy"))
    api.save(ada, "Style", RULE)
    sync(ada, bob, cy)
    return ada, bob, cy


@pytest.mark.parametrize(
    "edit",
    [
        lambda text: text.replace("120", "100"),
        lambda text: text.replace("opens with", "now opens with").replace("120", "100"),
        lambda text: f"{PASTED}\n{RULE}".replace("120", "100"),
    ],
)
def test_what_was_pasted_into_a_teammates_memory_goes_from_their_later_edits(pg, three, member, edit):
    ada, bob, cy = three
    api.edit(bob, 1, content=RULE.replace("Lines", f"{PASTED} Lines"))
    sync(bob, ada, cy)
    api.edit(ada, 1, content=edit(api.get(ada, 1).content))
    sync(ada, bob, cy)
    api.edit(cy, 1, content=f"{api.get(cy, 1).content} Written offline.")
    api.erase(bob, 1)
    sync(bob, ada, cy, ada, late := member("dee"))
    for word in ("wombat", "k7Qx92mWp4"):
        assert holders(pg, word, ada, bob, cy, late) == []
    teammates.undo(ada, 1)
    kept = api.get(ada, 1).content
    assert all(part in kept for part in ("Indent with tabs in every file.", "Lines may have 100", "Sort the imports."))


def test_what_was_pasted_goes_from_an_edit_that_became_a_memory_of_its_own(pg, three):
    ada, bob, cy = three
    api.edit(bob, 1, content=f"{RULE} {PASTED}")
    sync(bob, ada, cy)
    api.edit(ada, 1, replace=("120", "100"))
    api.edit(cy, 1, replace=("120", "80"))
    sync(ada, cy, ada, bob)
    api.erase(bob, 1)
    sync(bob, ada, cy)
    assert holders(pg, "wombat", ada, cy) == []
    assert texts(ada) == [f"{RULE.replace('120', '100')} [erased]"]


def test_erasing_a_memory_cuts_it_from_the_teams_earlier_versions_of_another(pg, three, member):
    ada, bob, cy = three
    own = api.save(bob, "Vault", PASTED, scope="personal").memory.id
    api.edit(bob, 1, content=f"{RULE} {PASTED}")
    sync(bob, ada)
    api.edit(ada, 1, replace=("120", "100"))
    sync(ada, bob, cy)
    api.edit(bob, 1, replace=(f" {PASTED}", ""))
    assert api.erase(bob, own).pending
    sync(bob, ada, cy, late := member("dee"))
    assert holders(pg, "wombat", ada, bob, cy, late) == []
    assert texts(ada) == texts(bob) == texts(late) == [RULE.replace("120", "100")]


@pytest.mark.parametrize(
    "stop",
    [
        lambda pg, bob: enrolment.unenrol(bob),
        lambda pg, bob: pg.admin(projects.grant, "bob", "shop", may_write=False),
        lambda pg, bob: pg.admin(projects.ungrant, "bob", "shop"),
        lambda pg, bob: pg.admin(projects.pause, "shop"),
    ],
)
def test_a_member_can_take_back_their_words_whatever_is_enrolled_or_granted(pg, three, stop):
    ada, bob, _ = three
    api.save(ada, "Width", "Ada's own quokka.")
    sync(ada, bob)
    own = api.save(bob, "Vault", PASTED).memory.id
    api.edit(bob, 1, content=f"{RULE} Mind the numbat pit.")
    sync(bob, ada)
    stop(pg, bob)
    assert [api.erase(bob, id).pending for id in (own, 1, 2)] == [True, True, False]
    assert team_status.read(bob.db).erasures_waiting == ((2, "Run `eunoe cloud sync`."),)
    assert ("warning", "Run `eunoe cloud sync`.") in examined(bob)
    sync(bob)
    assert holders(pg, "wombat") == holders(pg, "numbat") == []
    assert (team_status.read(bob.db).erasures_waiting, shown(pg)) == ((), [("Ada's own quokka.", "ada")])
    pg.admin(projects.pause, "shop", False)
    sync(ada)
    assert holders(pg, "wombat", ada) == holders(pg, "numbat", ada) == []


def test_taking_back_writes_nothing_and_touches_nobody_elses_words(pg, three, member):
    ada, _, _ = three
    eve = member("eve", writes=(), reads=("shop",))
    (version,) = row_records.versions_of(ada.db, uid := api.get(ada, 1).uid)
    forged = replace(version, content="Indent [erased]"), replace(version, uid="b" * 32, content="New text.")
    lines = list(map(records.encode, [records.Tombstone(format=1, memory=uid), *forged]))
    before = pg.sql("SELECT line FROM records")
    client = TeamClient(TEAM.require(eve.home).url, member.tokens["eve"])
    client.call(wire.RETRACT, wire.RetractRequest(lines), type(None))
    client.close()
    assert pg.sql("SELECT line FROM records") == before


def joined(pg, servers, machine, name, *options):
    eunoe = machine(name)
    eunoe("cloud", "config", servers[0].url, *options, stdin=(token := pg.add_member(name, "shop")))
    eunoe("cloud", "enroll", "--yes")
    return eunoe, token


def test_an_erasure_says_so_until_the_team_has_confirmed_it(pg, servers, machine):
    ada, token = joined(pg, servers, machine, "ada", "--manual")
    unsent, sent = ada.save("Draft", "Quokka.", "--scope", "personal"), ada.save("Vault", PASTED)
    ada("cloud", "sync")
    ada("cloud", "config", "--clear")
    assert ada("delete", unsent, "--hard", "--yes") == f"Erased #{unsent}.\n"
    told = ada("delete", sent, "--hard", "--yes")
    assert told.startswith(f"Erased #{sent} on this machine.\nThe team can still read it")
    assert f"1 erased memory. Join as ada again with `eunoe cloud config {servers[0].url}`" in ada("cloud", "status")
    ada("cloud", "config", servers[0].url, "--manual", stdin=token)
    ada("cloud", "sync")
    assert ("wombat" in pg.everything(), "erased" in ada("cloud", "status")) == (False, False)


def test_erasures_for_a_team_that_is_gone_can_be_given_up(pg, servers, machine):
    ada, _ = joined(pg, servers, machine, "ada", "--manual")
    id = ada.save("Vault", PASTED)
    ada("cloud", "sync")
    ada("delete", id, "--hard", "--yes")
    assert "`eunoe cloud config --clear` gives that up" in ada("cloud", "config", "--clear")
    assert "erased" not in ada("cloud", "config", "--clear")


def test_a_server_that_cannot_take_words_back_is_named_and_holds_up_nothing(pg, three, monkeypatch):
    ada, bob, _ = three
    api.edit(ada, 1, content=PASTED)
    sync(ada)
    api.edit(ada, 1, content=RULE)
    erase_edited_out(ada, 1)
    monkeypatch.setattr(wire, "RETRACT", "/v1/not-in-this-release")
    assert "Have the server upgraded" in sync(ada).notes[0]
    status = team_status.read(ada.db)
    assert (status.failure, len(status.erasures_waiting), texts(bob)) == (None, 1, [RULE])


def test_erasing_a_project_says_what_the_team_keeps_of_ones_words(pg, servers, machine):
    (ada, _), (bob, _) = (joined(pg, servers, machine, name, "--manual") for name in ("ada", "bob"))
    ada.save("Style", RULE)
    for each in (ada, bob):
        each("cloud", "sync")
    bob("edit", 1, "--content", PASTED)
    bob.save("Own", "Quokka.")
    bob("cloud", "sync")
    goes, _, stays = bob("projects", "delete", "shop").partition("This stays:")
    assert ("what you wrote in #2" in goes, "keeps what you wrote in #1" in stays) == (True, True)


def test_an_erasure_after_unenrolling_is_delivered_by_itself(pg, servers, machine):
    ada, _ = joined(pg, servers, machine, "ada")
    id = ada.save("Vault", PASTED)
    ada("cloud", "sync")
    ada("cloud", "unenroll")
    ada("delete", id, "--hard", "--yes")
    eventually(lambda: "wombat" not in pg.everything() and not (ada.home / "sync" / "due").exists())


@pytest.mark.parametrize("prompt", ["We decided to let Bob go in March", "remember this: Bob goes in March"])
def test_what_a_trigger_took_from_a_prompt_is_private_until_its_author_shares_it(pg, servers, machine, prompt):
    (ada, _), (bob, _) = (joined(pg, servers, machine, name, "--manual") for name in ("ada", "bob"))
    ada.hook("UserPromptSubmit", prompt=prompt)
    ada.at(CLAUDECODE="1")("edit", 1, "--replace", "in March", "in April")
    other = ada.save("Hiring", "Nobody is hired this year.")
    merged = ada.json("consolidate", 1, other, "--title", "Staff", "--content", "Bob goes in April.", "--apply")["id"]
    ada("cloud", "enroll", "--existing", "--yes")
    assert "Bob" not in pg.everything()
    assert "2 private" in ada("cloud", "status")
    assert [each["id"] for each in ada.json("cloud", "share")["memories"]] == [merged, 1]
    assert "Only the user" in ada.at(CLAUDECODE="1").refused("cloud", "share", merged)
    ada("cloud", "share", merged)
    for each in (ada, bob):
        each("cloud", "sync")
    assert ([hit["title"] for hit in bob.json("search", "April")["results"]], "March" in pg.everything()) == (
        ["Staff"],
        False,
    )


def test_reflections_words_are_private_and_the_team_keeps_the_text_from_before(pg, three):
    ada, bob, _ = three
    with api.open(home=ada.home, project="shop", origin="reflection") as reflection:
        new = api.save(reflection, "Staff", "The wombat leaves in March.").memory.id
        api.edit(reflection, 1, content=f"{RULE} Ada dislikes the numbat.")
    sync(ada, bob)
    assert (texts(bob), holders(pg, "wombat", bob), holders(pg, "numbat", bob)) == ([RULE], [], [])
    api.delete(ada, 1)
    private_memories.share(ada, [new])
    api.edit(ada, new, replace=("March", "May"))
    sync(ada, bob)
    assert (texts(bob), holders(pg, "numbat", bob)) == (["The wombat leaves in May."], [])
    with pytest.raises(Invalid, match="never go to a team"):
        private_memories.share(ada, [api.save(ada, "Tea", "Green.", scope="personal").memory.id])


@pytest.mark.parametrize("is_read_only", [False, True])
def test_text_that_was_edited_out_or_deleted_before_it_left_never_leaves(pg, three, is_read_only):
    ada, bob, _ = three
    edited, deleted = (api.save(ada, title, f"{title}. {PASTED}").memory.id for title in ("Edited", "Deleted"))
    api.edit(ada, 1, content=f"{RULE} {PASTED}")
    if is_read_only:
        pg.admin(projects.grant, "ada", "shop", may_write=False)
        sync(ada)
        pg.admin(projects.grant, "ada", "shop")
    api.edit(ada, edited, content="Clean.")
    api.edit(ada, 1, content="Spaces.")
    api.delete(ada, deleted)
    enrol(ada)
    assert sync(ada, bob).conflicts == []
    assert (holders(pg, "wombat", bob), texts(bob)) == ([], ["Clean.", "Spaces."])
    api.restore(ada, deleted)
    sync(ada, bob)
    assert texts(bob) == texts(ada)


def test_earlier_versions_are_erased_for_the_team_too(pg, three):
    ada, bob, _ = three
    api.edit(ada, 1, content=f"{RULE} {PASTED}")
    sync(ada, bob)
    api.edit(ada, 1, content=RULE)
    assert erase_edited_out(ada, 1).with_team
    sync(ada, bob)
    assert (holders(pg, "wombat", ada, bob), texts(bob)) == ([], [RULE])


@pytest.mark.parametrize("change", [{"type": "policy"}, {"replace": ("120", "100")}])
def test_what_was_edited_out_goes_from_a_teammates_change_made_meanwhile(pg, three, change):
    ada, bob, cy = three
    api.edit(ada, 1, content=f"{RULE} {PASTED}")
    sync(ada, bob, cy)
    api.edit(bob, 1, **change)
    sync(bob)
    api.edit(ada, 1, content=RULE)
    erase_edited_out(ada, 1)
    sync(ada, bob, cy, ada)
    assert holders(pg, "wombat", ada, bob, cy) == []
    assert len(texts(ada)) == (1 if "type" in change else 2)
    assert texts(ada) == texts(bob) == texts(cy)


def test_what_was_pasted_and_edited_out_goes_from_a_teammates_edit_beside_it(pg, three):
    ada, bob, _ = three
    api.edit(bob, 1, content=RULE.replace("Sort", f"{PASTED} Sort"))
    sync(bob, ada)
    api.edit(ada, 1, replace=("characters.", "columns."))
    sync(ada, bob)
    api.edit(bob, 1, replace=(f"{PASTED} ", ""))
    erase_edited_out(bob, 1)
    sync(bob, ada)
    assert (holders(pg, "wombat", ada, bob), texts(ada)) == ([], [RULE.replace("characters", "columns")])


def test_a_teammates_own_use_of_everyday_words_outlasts_an_erasure(pg, three):
    ada, bob, _ = three
    api.edit(bob, 1, content=f"{RULE} The wombat is fed at the end of the day.")
    sync(bob, ada)
    api.edit(ada, 1, content=f"{RULE} Put a newline at the end of each file.")
    sync(ada, bob)
    api.erase(bob, 1)
    sync(bob, ada)
    assert api.get(ada, 1).content == f"{RULE} Put a newline at the end of each file."


def test_a_restore_does_not_forget_what_waits_to_be_taken_back(pg, servers, machine):
    ada, _ = joined(pg, servers, machine, "ada", "--manual")
    id = ada.save("Vault", PASTED)
    ada("backup")
    ada("cloud", "sync")
    ada("cloud", "unenroll")
    ada("delete", id, "--hard", "--yes")
    ada("backup", "restore")
    ada("cloud", "sync")
    assert "wombat" not in pg.everything()
