"""What a caller may count on. Runs on any interpreter: FOLDER KIND, where FOLDER has the packs."""

# ruff: noqa: RUF005 (MicroPython has no starred displays)

import sys

from caseplan import Planner
from caseplan.memory.store import Store
from caseplan.parts import Assembly

START = ["at hall", "in red lab", "in blue store"]
FETCH = ["in red hall", "in blue hall"]
TOWER = ["idle", "low a", "on b a", "on c b", "on d c", "on e d", "on f e", "top f"]
UPENDED = ["on a b", "on b c", "on c d", "on d e", "on e f"]


def load(world, **options):
    return Planner(f"{sys.argv[1]}/{world}-{sys.argv[2]}.cpk", **options)


def store_of(planner) -> Store:
    parts: Assembly = planner.parts
    return parts.store


def afresh(planner, state, goal):
    """Plan without the help of the last plan."""
    planner.plan(state, [])
    return planner.plan(state, goal)


def planners(world, state, goal):
    """One that only searches, one with no cases yet, and one that has learned this task."""
    yield load(world, cases=False)
    planner = load(world, learn=True)
    yield planner
    planner.plan(state, goal)
    planner.plan(state, [])
    assert store_of(planner).count
    yield planner


def refusal(function, *arguments):
    try:
        function(*arguments)
    except ValueError as error:
        return str(error)
    raise AssertionError(f"{arguments} was accepted")


def check_a_plan_is_tuples_of_names_with_their_cost():
    for planner in planners("rooms", START, ["in red hall"]):
        result = planner.plan(START, ["in red hall"])
        assert result.status == "solved" and result.cost == 6 and result.unreachable == []
        assert result.steps == [
            ("go", "hall", "lab"),
            ("take", "red", "lab"),
            ("go", "lab", "hall"),
            ("put", "red", "hall"),
        ]


def check_search_takes_the_cheap_way_and_not_the_short_one():
    result = load("rooms", cases=False).plan(START, ["at store"])
    assert result.steps == [("go", "hall", "lab"), ("go", "lab", "store")] and result.cost == 4


def check_a_goal_that_holds_needs_no_steps():
    for goal in ([], ["at hall"], ["not at lab", "in red lab"]):
        result = load("rooms").plan(START, goal)
        assert (result.status, result.steps, result.cost) == ("solved", [], 0)


def check_sensed_facts_change_the_plan():
    for planner in planners("rooms", START, ["at store"]):
        assert planner.plan(START + ["shut lab"], ["at store"]).steps == [("go", "hall", "store")]


def check_an_avoided_step_stays_out_for_one_call():
    for planner in planners("rooms", START, ["at store"]):
        for step in (("go", "hall", "lab"), "(GO hall lab)"):
            assert planner.plan(START, ["at store"], avoid=[step]).steps == [
                ("go", "hall", "store")
            ]
        blocked = planner.plan(START, ["at store"], ["go hall store", "go lab store", "go pit lab"])
        assert (blocked.status, blocked.unreachable) == ("unsolvable", ["at store"])
        assert planner.plan(START, ["at lab"]).steps == [("go", "hall", "lab")]


def check_unreachable_goals_are_named_without_searching():
    for planner in planners("rooms", START, FETCH):
        result = planner.plan(START + ["shut store"], ["in blue hall", "in red hall", "at store"])
        assert (result.status, result.steps, result.expansions) == ("unsolvable", [], 0)
        assert result.unreachable == ["in blue hall", "at store"]


def check_goals_at_odds_are_caught_without_searching():
    for planner in planners("towers", TOWER, UPENDED):
        for goal in (["on a b", "on a c"], ["on a b", "on b c", "on c a"], ["idle", "not idle"]):
            result = planner.plan(TOWER, goal)
            assert (result.status, result.unreachable) == ("unsolvable", [])
        assert load("towers").plan(TOWER, ["on a b", "on a c"]).expansions == 0


def check_a_mutex_that_the_state_breaks_proves_nothing():
    result = load("rooms").plan(["at hall", "at lab"], ["at café", "at store"])
    assert result.status == "solved"


def check_a_dead_end_is_proved_by_exhausting_search():
    # The cart can reach the pit and the box, but cannot leave the box there and be elsewhere.
    result = load("rooms").plan(["at hall", "in red hall"], ["in red pit", "at hall"])
    assert result.status == "unsolvable" and result.expansions and not result.unreachable


def check_negative_goals():
    for planner in planners("rooms", START, FETCH):
        assert planner.plan(START, ["not in red lab"]).steps[-1] == ("take", "red", "lab")
        assert planner.plan(["at hall", "held red", "busy"], ["(not (busy))"]).steps == [
            ("put", "red", "hall")
        ]
        assert planner.plan(["at pit"], ["not at pit"]).unreachable == ["not at pit"]


def check_a_negative_goal_leaves_the_cases_in_use():
    planner = load("towers", learn=True)
    for _ in range(2):
        plain = afresh(planner, TOWER, UPENDED)
    harmless = planner.plan(TOWER, UPENDED + ["not held a"])
    assert harmless.expansions == 0 and len(harmless.steps) <= len(plain.steps)
    further = planner.plan(TOWER, UPENDED[1:] + ["not idle"])
    assert further.steps[-1][0] in ("lift", "unpile")


def check_hurry_keeps_the_plan_that_is_being_polished():
    planner = load("towers", cases=False)
    statuses = set()
    for slices in range(1, 400):
        planner.plan(TOWER, [])
        planner.start(TOWER, UPENDED)
        if any(planner.step(1) for _ in range(slices)):
            break
        planner.hurry()
        result = planner.result()
        statuses.add(result.status)
        assert (result.status == "solved") == planner.holds(result.steps, TOWER, UPENDED)
    assert statuses == {"out_of_time", "solved"}


def check_conditional_effects():
    state = ["bag-at home", "at key home", "at pen home", "packed pen"]
    goal = ["at key work", "at pen home"]
    for planner in planners("bag", state, goal):
        result = planner.plan(state, goal)
        assert result.status == "solved" and planner.holds(result.steps, state, goal)
    carried_off = [("pack", "key", "home"), ("move", "home", "work")]
    assert not planner.holds(carried_off, state, goal)
    assert planner.holds([("unpack", "pen")] + carried_off, state, goal)


def check_many_objects():
    planner = load("lane")
    steps = planner.plan(["has c97"], ["has c99"]).steps
    assert steps == [("act", "c97", "c98"), ("act", "c98", "c99")]
    assert planner.plan(["has c97"], ["has c99"], steps[1:]).status == "unsolvable"
    assert len(load("lane", arena=32768).plan(["has c0"], ["has c299"]).steps) == 299


def check_limits_are_statuses():
    cramped = load("towers", cases=False, arena=2048)
    # The hand is idle or holds a block, but only a search of every state shows it.
    state, goal = TOWER, ["not idle"] + ["not held " + block for block in "abcdef"]
    assert cramped.plan(state, goal).status == "out_of_memory"
    late = load("towers", cases=False).plan(state, goal, timeout_ms=0)
    assert (late.status, late.steps) == ("out_of_time", [])
    assert cramped.plan(TOWER, ["held f"]).status == "solved"


def check_a_problem_can_be_stepped_and_abandoned():
    planner = load("towers", learn=True)
    assert "started" in refusal(planner.result)
    planner.start(TOWER, UPENDED)
    assert not planner.step(1) and planner.result().status == "out_of_time"
    planner.start(TOWER, ["low f"])
    assert planner.finish().steps == [("unpile", "f", "e"), ("lower", "f")]


def check_holds_follows_the_rest_of_a_plan():
    planner = load("rooms")
    steps = planner.plan(START, ["in red hall"]).steps
    later = ["at lab", "held red", "busy"]
    for rest in (steps[2:], [" ".join(step) for step in steps[2:]]):
        assert planner.holds(rest, later, ["in red hall"])
        assert not planner.holds(rest, later + ["shut hall"], ["in red hall"])
        assert not planner.holds(rest, later, ["in red hall", "at lab"])
        assert not planner.holds(rest[1:], later, ["in red hall"])
    assert not planner.holds([("go", "pit", "hall")], ["at pit"], ["at hall"])


def check_names_in_any_form():
    planner = load("rooms")
    wanted = planner.plan(START, ["in red café"]).steps
    assert wanted[-1] == ("put", "red", "café")
    ids = [planner.fact(name) for name in START]
    for state, goal in (
        (["AT Hall", "(in red lab)", " in  blue\tstore "], ["IN RED CAFÉ"]),
        ((name.split() for name in START), [("in", "red", "cafe\u0301")]),
        (ids, [planner.fact("in red café")]),
        (ids[:1] + START[1:] + START, {"in red café"}),
    ):
        assert planner.plan(state, goal).steps == wanted


def check_bad_names_are_refused_by_name():
    planner = load("rooms")
    for fact, cause in (
        ("at attic", "no object named 'attic'"),
        ("near hall", "no predicate named 'near'"),
        ("at hall lab", "takes 1 arguments, not 2"),
        ("at red", "wrong type"),
        ("way hall lab", "--sensed way"),
        ("at hall\nat lab", "takes 1"),
        ("", "no predicate"),
        (None, "not a name"),
        (False, "not a name"),
        (9999, "not the id"),
    ):
        assert cause in refusal(planner.plan, [fact], FETCH)
        assert cause in refusal(planner.plan, START, [fact])
    assert "only the facts that are true" in refusal(planner.plan, ["not busy"], FETCH)
    assert "not a name" in refusal(planner.plan, [planner.fact("at pit"), False], FETCH)
    assert "not one string" in refusal(planner.plan, START, "at lab")
    assert "no action named 'fly'" in refusal(planner.plan, START, FETCH, ["fly hall lab"])
    assert "arena" in refusal(lambda: load("rooms", arena=10))
    assert planner.plan(START, FETCH).status == "solved"


def check_only_learning_changes_the_store():
    learner = load("towers", learn=True)
    searched = learner.plan(TOWER, UPENDED).expansions
    afresh(learner, TOWER, UPENDED)
    assert afresh(learner, TOWER, UPENDED).expansions == 0 < searched
    planner = load("towers")
    store = store_of(planner)
    before = bytes(store.data), bytes(store.memo)
    assert planner.plan(TOWER, UPENDED).expansions == searched
    assert (bytes(store.data), bytes(store.memo)) == before and not planner.save()


if __name__ == "__main__":
    for name in sorted(globals()):
        if name.startswith("check_"):
            globals()[name]()
            print("passed", name)
