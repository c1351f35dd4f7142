"""The assistant goes on from the state that Eunoe 0.1.0 left."""

import json

import pytest
import released
from fake_services import OWNER, PARTNER, Call


@pytest.fixture
def eunoe(tmp_path, monkeypatch):
    released.unpack(tmp_path, "homes")
    laptop = released.machine(tmp_path / "laptop")
    monkeypatch.setenv("EUNOE_HOME", str(laptop.home))
    return laptop


def test_each_user_keeps_their_conversation_and_agenda(rig):
    bot, model = rig.start()
    model.will(Call("agenda_list"), "Here it is.", Call("agenda_list"), "Here is yours.")

    assert bot.ask("What is on my agenda?", user=OWNER) == "Here it is."
    assert "I live in Kyoto" in model.last.text
    assert "Ada lives in Kyoto." in json.dumps(model.last.body["system"])
    assert model.last.results[-1].splitlines() == [
        "goal 2 [Thu 2099-01-01 08:00 JST, daily] Learn to sail",
        "reminder 1 [Tue 2099-03-31 09:00 JST] Renew the passport",
    ]

    assert bot.ask("And on mine?", user=PARTNER) == "Here is yours."
    assert "I am Grace" in model.last.text
    assert model.last.results[-1] == "reminder 3 [Fri 2099-05-01 18:00 JST, weekly] Water the ferns"
