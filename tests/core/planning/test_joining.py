"""Getting onto a taught plan from a start that is off it."""

import pytest

from caseplan import Planner
from tests.core.planning.worlds import ROOMS, build

START, GOAL = ["at hall", "in red lab", "in blue store"], ["in red hall", "in blue hall"]
TAUGHT = (
    *("go hall lab", "take red lab", "go lab hall", "put red hall", "go hall lab"),
    *("go lab store", "take blue store", "go store lab", "go lab hall", "put blue hall"),
)


@pytest.fixture
def taught(tmp_path):
    planner = Planner(build(tmp_path / "p.cpk", ROOMS, "whole"), learn=True)
    assert planner.teach(START, GOAL, TAUGHT) and planner.save()
    return Planner(planner.pack.path)


@pytest.mark.parametrize(
    ("start", "way", "joint"),
    [
        (["at lab", "in red hall", "in blue store"], (), 5),
        (["at café", "in red lab", "in blue store"], ("go café hall",), 0),
        (["at café", "held blue", "busy", "in red hall"], ("go café hall",), 9),
        (["at store", "in red lab", "in blue store"], ("go store hall",), 0),
    ],
)
def test_a_start_is_joined_to_the_nearest_step(taught, start, way, joint):
    result = taught.plan(start, GOAL, effort=0)
    assert result.recalled and [" ".join(step) for step in result.steps] == [*way, *TAUGHT[joint:]]


def test_a_start_from_which_no_step_can_be_reached_is_still_proved_hopeless(taught):
    assert taught.plan(["at pit", "in red lab", "in blue store"], GOAL).status == "unsolvable"
