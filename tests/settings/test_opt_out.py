"""What was said while Eunoe was off reaches no history, then or later, and noting that takes no room."""

import pytest
import transcripts
from transcripts import TALK, kept

from eunoe import settings
from eunoe.hooks import dispatch
from eunoe.hosts.events import Event
from eunoe.system import clock


@pytest.fixture
def end_turn(eunoe, here, monkeypatch):
    def send(session, variable="EUNOE_OFF", value="1", days_ago=0):
        at = clock.now() - days_ago * clock.DAY
        with monkeypatch.context() as patch:
            patch.setenv(variable, value)
            patch.setattr(clock, "now", lambda: at)
            dispatch.handle(str(eunoe.home), Event("turn_end", "codex", session, str(eunoe.folder)))

    return send


@pytest.mark.parametrize("days_ago", [0, 100])
def test_a_session_that_was_off_before_history_was_on_is_not_imported(eunoe, user_home, end_turn, days_ago):
    start = clock.now() - 101 * clock.DAY
    transcripts.write(user_home, "codex", eunoe.folder, [("user", "Zanzibar")], "quiet", start)
    transcripts.write(user_home, "codex", eunoe.folder, TALK, "heard", start + 600)
    end_turn("quiet", days_ago=days_ago)
    end_turn("heard", "EUNOE_CAPTURE_PROMPTS", "off")  # which says nothing of history, and clears old notes away
    done = eunoe.json("history", "import")
    assert (done["off"], kept(eunoe, "heard"), eunoe.files_holding("zanzibar")) == (1, TALK, [])


def test_turns_that_are_not_heard_take_no_room(eunoe, end_turn):
    def sizes():
        return {path: path.stat().st_size for path in eunoe.home.rglob("*")}

    settings.change(str(eunoe.home), "keep_history", True)
    end_turn("quiet")
    before = sizes()
    for _ in range(5):
        end_turn("quiet")
    assert sizes() == before


@pytest.mark.parametrize("days_ago", [1, 100])
@pytest.mark.parametrize("host", ["claude-code", "codex", "pi"])
def test_a_fork_does_not_bring_in_what_its_parent_said_while_off(eunoe, user_home, end_turn, host, days_ago):
    """The parent's own transcript is gone, and another session ran beside it with Eunoe on."""
    start = clock.now() - days_ago * clock.DAY
    for minutes in (0, 1.5):
        end_turn("parent", days_ago=days_ago - minutes * clock.MINUTE / clock.DAY)
    end_turn("beside", value="0", days_ago=days_ago)
    end_turn("later")  # which clears old notes away
    talk = [("user", "Zanzibar"), ("agent", "Zanzibar it is"), ("user", "Forked")]
    transcripts.write(user_home, host, eunoe.folder, talk, "fork", start + 1)
    transcripts.write(user_home, host, eunoe.folder, TALK, "beside", start + 2)
    eunoe("history", "import")
    assert (kept(eunoe, "fork"), kept(eunoe, "beside"), eunoe.files_holding("zanzibar")) == (talk[2:], TALK, [])
