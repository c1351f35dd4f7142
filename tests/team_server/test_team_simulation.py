import pytest
from team_simulation import simulate

pytestmark = pytest.mark.xdist_group("team")


@pytest.mark.parametrize(("kind", "seed"), [("team", 1), ("team", 2), ("team", 3), ("both", 4), ("both", 5)])
def test_devices_converge_and_lose_no_acknowledged_save(pg, servers, tmp_path, kind, seed):
    assert simulate(kind, seed, tmp_path, pg, servers)["sync"]
