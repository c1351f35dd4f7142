"""Turning off git sync or team sync: the other goes on, and a busy store loses nothing."""

from contextlib import closing
from pathlib import Path

import pytest

import eunoe as api
from eunoe.errors import Busy
from eunoe.store.database import Database
from eunoe.sync.engine.channel import LeftOut
from eunoe.sync.git import git_sync
from eunoe.sync.remotes import TEAM, EnrolledProject, GitConfig, TeamConfig
from eunoe.sync.team import team_sync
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


def test_leaving_while_the_store_is_busy_keeps_what_is_left_out_and_removes_the_token(tmp_path):
    left_out = (LeftOut("", "secret"),)
    with api.open(home=tmp_path / "home", project="shop") as here, closing(Database(here.home)) as other:
        git_sync.configure(here.home, GitConfig("own.git", left_out))
        TEAM.write(here.home, TeamConfig("https://team.example", "ada"))
        token = Path(here.home, "sync", "team.token")
        token.write_text("eunoe_" + "0" * 64)
        for leave in (git_sync.leave, team_sync.leave):
            with other.write(), here.db.busy_timeout(0.01), pytest.raises(Busy):
                leave(here.db)
        assert git_sync.last_config(here.home) == GitConfig("", left_out)
        assert not token.exists()
        assert not jobs.SYNC.is_scheduled(here.home)
