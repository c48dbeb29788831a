"""Slices and deadlines, on a clock that counts the lines of the core that have run."""

import sys

import pytest

from caseplan import Planner, planner
from caseplan.model import names
from tests.core.planning.worlds import KINDS, TOWERS, build, problems

LAMPS = [f"l{number}" for number in range(100)]
LIGHTS = """(define (domain lights) (:predicates (lit ?l) (wired ?l))
  (:action off :parameters (?l) :precondition (lit ?l) :effect (not (lit ?l)))
  (:action on :parameters (?l) :precondition (and (wired ?l) %s) :effect (lit ?l)))"""
SAMPLE = f"""(define (problem p) (:domain lights) (:objects {" ".join(LAMPS)})
  (:init {" ".join(f"(wired {lamp})" for lamp in LAMPS)}) (:goal (lit l0)))"""
LIT, DARK = [f"lit {lamp}" for lamp in LAMPS], [f"not lit {lamp}" for lamp in LAMPS]
ORDERS = {
    "positive": ([], LIT),
    "negative": (LIT, DARK),
    "mixed": (LIT[:50], DARK[:50] + LIT[50:]),
    "dict": (dict.fromkeys(LIT, True), dict.fromkeys(LIT, False)),
}

LINES_PER_MS = 1000
MOST_IN_A_SLICE = 36_000  # nearly all of them in kernels


class Clock:
    lines = 0

    def __enter__(self):
        self.earlier = sys.gettrace()
        sys.settrace(self.count)
        return self

    def __exit__(self, *_):
        sys.settrace(self.earlier)

    def count(self, frame, event, _):
        self.lines += event == "line"
        return self.count

    def ticks_ms(self):
        return self.lines // LINES_PER_MS


def longest_slice(each, state, goal):
    each.start(state, goal)
    longest, done = 0, False
    while not done:
        with Clock() as clock:
            done = each.step()
        longest = max(longest, clock.lines)
    assert each.result().status == "solved"
    return longest


@pytest.fixture(scope="module", params=["", "(not (lit ?l))"], ids=["no negations", "negations"])
def lights(request, tmp_path_factory):
    """A negative goal is planned in another way if some action asks for the same."""
    path = tmp_path_factory.mktemp("lights") / "p.cpk"
    return build(path, (LIGHTS % request.param, SAMPLE), "ground", arena_words=20000)


@pytest.mark.slow
@pytest.mark.parametrize("order", ["positive", "negative", "mixed"])
def test_a_slice_is_short_for_every_kind_of_goal(lights, order):
    each = Planner(lights, learn=True)
    for _ in ("from nothing", "with the last plan in hand"):
        assert longest_slice(each, *ORDERS[order]) < MOST_IN_A_SLICE


@pytest.mark.parametrize("kind", KINDS)
def test_a_slice_is_short_while_a_full_store_learns(tmp_path, kind):
    each = Planner(build(tmp_path / "p.cpk", TOWERS, kind), learn=True)
    *earlier, last = problems(TOWERS, 15)
    for order in earlier:
        each.plan(*order, effort=0)
    assert longest_slice(each, *last) < MOST_IN_A_SLICE


@pytest.mark.parametrize("order", ORDERS)
def test_the_deadline_covers_the_whole_call(lights, monkeypatch, order):
    each = Planner(lights, learn=True)
    for timeout_ms in (0, 3, 10, 40, 100):
        with Clock() as clock:
            for module in (planner, names):
                monkeypatch.setattr(module, "ticks_ms", clock.ticks_ms)
            result = each.plan(*ORDERS[order], timeout_ms=timeout_ms)
        assert result.status in ("out_of_time", "solved")
        assert clock.lines < timeout_ms * LINES_PER_MS + MOST_IN_A_SLICE


def test_a_deadline_does_not_lose_what_remains_of_the_last_plan(tmp_path):
    each = Planner(build(tmp_path / "p.cpk", TOWERS, "whole"), cases=False)
    order = problems(TOWERS, 1)[0]
    steps = each.plan(*order).steps
    each.start(*order)
    each.step(2000)
    each.hurry()
    assert each.result().steps == steps
