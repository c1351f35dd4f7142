"""Lists that stand both in the code and in the docs say the same."""

import ast
import re
import tomllib
from fnmatch import fnmatch
from pathlib import Path

import pytest

from eunoe import settings
from eunoe.files import file_paths
from eunoe.system import home_files, jobs

ROOT = Path(__file__).parent.parent
DOCS, SOURCE = ROOT / "docs", ROOT / "src" / "eunoe"


def table(page, first_heading):
    """Return the cells of each row of the page's table whose first column has this heading."""
    lines = (DOCS / page).read_text(encoding="utf-8").partition(f"\n| {first_heading} |")[2].partition("\n\n")[0]
    return [[cell.strip() for cell in line[1:-1].split("|")] for line in lines.splitlines()[2:]]


def covers(documented, pattern):
    return pattern.startswith(documented) if documented.endswith("/") else fnmatch(pattern.rstrip("/"), documented)


def test_the_privacy_page_lists_what_is_in_the_home_and_nothing_else():
    documented = [name for names, _ in table("privacy.md", "File") for name in re.findall("`(.+?)`", names)]
    assert [each for each in home_files.ALL if not any(covers(name, each) for name in documented)] == []
    assert [name for name in documented if not any(covers(name, each) for each in home_files.ALL)] == []


def test_the_list_of_the_homes_files_has_those_that_are_named_in_tables_elsewhere():
    all_jobs = [each for each in vars(jobs).values() if isinstance(each, jobs.Job)]
    names = {jobs.TEAM_BACKOFF.file, *(name for job in all_jobs for name in (job.backoff.file, job.due_file) if name)}
    assert names <= set(home_files.ALL)
    assert home_files.BY_MARKER[f"{file_paths.FOLDER}/{file_paths.MADE_BY_US}"] == f"{file_paths.FOLDER}/"


def test_the_settings_page_describes_each_setting_as_the_command_does():
    """The page may add links, code marks and further sentences."""
    rows = {name.strip("`"): text for name, _, text in table("settings.md", "Setting")}
    assert list(rows) == list(settings.HELP) == list(settings.Settings._fields)
    for name, text in rows.items():
        plain = re.sub(r"\[(.+?)\]\(.+?\)", r"\1", text).replace("`", "")
        assert plain.startswith(settings.HELP[name].replace("`", "")), name


def test_the_settings_page_gives_the_true_defaults():
    for name, default, _ in table("settings.md", "Setting"):
        if default.startswith("`"):
            name = name.strip("`")
            assert settings.convert(name, default.strip('`"')) == settings.Settings._field_defaults[name]


def test_the_architecture_page_shows_the_layers_that_import_linter_holds():
    contracts = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["tool"]["importlinter"]["contracts"]
    groups = []
    for group, package, _ in table("architecture.md", "Group"):
        if group:
            groups.append(set())
        groups[-1].add(package.strip("`"))
    assert groups == [set(layer.split(" : ")) for layer in contracts[0]["layers"]]


@pytest.mark.parametrize("page", ["docs/architecture.md", "docs/glossary.md", "CONTRIBUTING.md"])
def test_the_source_files_that_a_contributors_page_names_exist(page):
    paths = re.findall(r"`([\w/]+/\w+\.py)`", (ROOT / page).read_text("utf-8"))
    assert paths
    assert [path for path in paths if not (ROOT / path).exists() and not (SOURCE / path).exists()] == []


def test_every_module_and_public_class_has_a_docstring():
    """Classes whose docstring would reach a model, as part of a schema, have none."""
    missing = []
    for path in SOURCE.rglob("*.py"):
        module = ast.parse(path.read_text("utf-8"))
        classes = [node for node in module.body if isinstance(node, ast.ClassDef) and not node.name.startswith("_")]
        if path == SOURCE / "reflect" / "edits.py":
            classes = []
        missing += [(path, getattr(node, "name", "")) for node in [module, *classes] if not ast.get_docstring(node)]
    assert missing == []
