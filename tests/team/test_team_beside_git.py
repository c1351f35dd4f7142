"""git's settings leave the team's background sync alone."""

import os

import pytest

import eunoe as api
from eunoe.store import schedule
from eunoe.sync import membership, remotes


@pytest.mark.parametrize("has_team", [True, False])
@pytest.mark.parametrize(
    "stop",
    [
        lambda here: remotes.leave(here.db),
        lambda here: remotes.choose(here.home, remotes.Choice("own.git", background=False)),
    ],
)
def test_stopping_git_sync_does_not_stop_the_teams(tmp_path, stop, has_team):
    with api.open(home=tmp_path / "home", project="shop") as here:
        remotes.choose(here.home, remotes.Choice("own.git"))
        enrolled = (membership.Enrolled("1" * 32, "2" * 32, "shop", 0),) * has_team
        membership.write(here.home, membership.Membership("https://team.example", "ada", enrolled))
        stop(here)
        assert os.path.exists(os.path.join(here.home, schedule.SYNC_DUE)) == has_team
