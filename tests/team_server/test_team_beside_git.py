"""git's settings leave the team's background sync alone."""

import pytest

import eunoe as api
from eunoe.sync.git import git_sync
from eunoe.sync.remotes import TEAM, EnrolledProject, GitConfig, TeamConfig
from eunoe.system import jobs


@pytest.mark.parametrize("has_team", [True, False])
@pytest.mark.parametrize(
    "stop",
    [
        lambda here: git_sync.leave(here.db),
        lambda here: git_sync.configure(here.home, GitConfig("own.git", background=False)),
    ],
)
def test_stopping_git_sync_does_not_stop_the_teams(tmp_path, stop, has_team):
    with api.open(home=tmp_path / "home", project="shop") as here:
        git_sync.configure(here.home, GitConfig("own.git"))
        enrolled = (EnrolledProject("1" * 32, "2" * 32, "shop", 0),) * has_team
        TEAM.write(here.home, TeamConfig("https://team.example", "ada", enrolled))
        stop(here)
        assert jobs.SYNC.is_scheduled(here.home) == has_team
