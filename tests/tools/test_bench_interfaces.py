"""The table of interfaces hides no failure, and the README's picture is of a real plan."""

from caseplan import Planner
from tools import route_picture
from tools.bench import interfaces


def test_a_refusal_is_listed_and_not_timed(trained, tmp_path):
    pack = tmp_path / "cart.cpk"
    pack.write_bytes(trained("cart").read_bytes())
    state = ["cart-at dock", "battery full"]
    asked = {
        "Near": {"state": state, "goal": ["cart-at west"]},
        "Shut": {"state": state, "goal": ["cart-at lab"]},
    }
    cells = {}
    interfaces.through_core(pack, asked, cells)
    assert all(cells["Near", way][0] > 0 for way in ("API", "asyncio", "Service"))
    text = interfaces.markdown([cells, cells])
    assert "| Shut | fails / fails | fails / fails |  | fails / fails |  |" in text
    assert "- Shut, Service: unsolvable" in text


def test_the_battery_that_is_drawn(trained):
    planner = Planner(str(trained("warehouse")))
    state = ["robot-at north1", "battery = 7.5", "payload = 0"]
    steps = [("drive", "north1", "north2"), ("recharge", "north2")]
    charges = [route_picture.charge_after(planner, steps[:done], state) for done in range(3)]
    assert charges == [7.5, 3, 100]
