"""Different files that are imported from one path, in different projects."""

import json
import os
from itertools import count

import pytest
from import_samples import load
from support import git, make_repo

import eunoe as api


@pytest.fixture
def bring(tmp_path):
    """Writes the one file anew, later than any memory, and imports it in a folder."""
    times = count(4_000_000_000)

    def imported(folder, text, name="notes.md", **options):
        (path := tmp_path / name).write_text(text)
        os.utime(path, (moment := next(times), moment))
        with api.open(folder) as here:
            return load(here, path, **options)

    return imported


@pytest.fixture
def blog(tmp_path):
    return make_repo(tmp_path / "blog")


def texts(folder, **opening):
    with api.open(folder, **opening) as here:
        return sorted(memory.content for memory in api.recent(here).memories)


@pytest.mark.parametrize(("name", "form"), [("notes.md", "{}"), ("MEMORY.md", "## Deploys\n{}")])
def test_each_project_has_its_own_memory_of_a_path(shop, blog, bring, name, form):
    for folder, text in ((shop, "Shop one"), (blog, "Blog one")):
        assert bring(folder, form.format(text), name).added == 1
    for folder, text in ((shop, "Shop two"), (blog, "Blog two")):
        assert bring(folder, form.format(text), name).updated == 1
    assert bring(blog, form.format("Blog two"), name).already_there == 1
    assert (texts(shop), texts(blog)) == (["Shop two"], ["Blog two"])


def test_a_named_project_and_the_global_scope_are_other_projects(shop, bring):
    bring(shop, "Shop")
    bring(shop, "Billing", into="billing")
    bring(shop, "---\nscope: global\n---\nEverywhere")
    bring(shop, "Shop again")
    assert (texts(shop), texts(shop, project="billing")) == (["Everywhere", "Shop again"], ["Billing", "Everywhere"])


def test_an_earlier_text_imported_elsewhere_does_not_roll_a_memory_back(shop, blog, bring):
    bring(shop, "First")
    bring(shop, "Second")
    assert bring(blog, "First").elsewhere == ["shop"]
    bring(blog, "Blog")
    assert (texts(shop), texts(blog)) == (["Second"], ["Blog"])


def test_erasing_one_projects_note_does_not_keep_out_anothers(eunoe, shop, blog, bring):
    bring(shop, "Shop")
    eunoe("delete", 1, "--hard", "--yes")
    assert (bring(blog, "Blog").added, bring(shop, "Shop, edited").erased_before) == (1, 1)


def test_a_note_that_the_user_moved_goes_on_following_its_file(here, shop, blog, bring):
    bring(shop, "First")
    bring(blog, "Blog", "other.md")
    api.edit(here, 1, project="blog")
    assert (bring(shop, "Second").updated, texts(blog)) == (1, ["Blog", "Second"])


def test_an_imported_note_leaves_with_its_checkout(here, shop, bring, tmp_path):
    api.save(here, "Shop", "Shop")
    git(tmp_path, "clone", "-q", shop, "south")
    bring(south := tmp_path / "south", "South")
    git(south, "remote", "set-url", "origin", "git@example.com:south/portal.git")
    bring(shop, "Notes of the shop")
    assert (texts(shop), texts(south)) == (["Notes of the shop", "Shop"], ["South"])


def test_another_graph_with_one_observation_changes_nothing_in_the_first_project(shop, bring):
    for project in ("north", "south"):
        entity = {"type": "entity", "name": "Site", "entityType": "app", "observations": ["Uses Postgres"]}
        relation = {"type": "relation", "from": "Site", "to": project, "relationType": "is for"}
        bring(shop, f"{json.dumps(entity)}\n{json.dumps(relation)}\n", "memory.jsonl", into=project)
    assert "south" not in texts(shop, project="north")[0]
