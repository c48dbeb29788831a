"""What results say of goals and wishes, against a model of the kitchen. Takes PACK ROUNDS."""

# ruff: noqa: RUF005 (MicroPython has no starred displays)

import sys

from checking import run_checks

from caseplan import Planner

ROUNDS = int(sys.argv[2])
DISHES = ("a", "b", "c")
FACTS = [f"{kind} {dish}" for kind in ("raw", "cooked", "boxed") for dish in DISHES] + ["mains"]
RELATIONS = {"<": (-1,), "<=": (-1, 0), "=": (0,), ">=": (0, 1), ">": (1,)}


def moves(state):
    """Each step that can be taken, and the state after it. A state is (facts, water, heat)."""
    facts, water, heat = state
    found = {}
    if "mains" in facts and water <= 2:
        found["fill",] = (facts, water + 2, heat)
    if heat < 0:
        found["warm",] = (facts, water, heat + 2)
    if heat >= -1:
        found["cool",] = (facts, water, heat - 2)
    for dish in DISHES:
        if "raw " + dish in facts and water >= 1 and heat >= 0:
            after = facts - {"raw " + dish} | {"cooked " + dish}
            found["cook", dish] = (frozenset(after), water - 1, heat)
        if "cooked " + dish in facts and heat < 0:
            found["box", dish] = (frozenset(facts | {"boxed " + dish}), water, heat)
    return found


def reachable(state):
    seen, pending = {state}, [state]
    while pending:
        for after in moves(pending.pop()).values():
            if after not in seen:
                seen.add(after)
                pending.append(after)
    return seen


def after_steps(state, steps):
    for step in steps:
        state = moves(state)[step]
    return state


def meets(state, goal):
    if isinstance(goal, list):
        return all(meets(state, each) for each in goal)
    words = goal.split()
    if words[0] in ("water", "heat"):
        gap = state[1 + (words[0] == "heat")] - float(words[2])
        return (gap > 0) - (gap < 0) in RELATIONS[words[1]]
    return goal[4:] not in state[0] if words[0] == "not" else goal in state[0]


def spelled(state):
    return sorted(state[0]) + [f"water = {state[1]}", f"heat = {state[2]}"]


class Dice:
    """The same throws on every interpreter."""

    def __init__(self, seed):
        self.seed = seed

    def pick(self, choices):
        self.seed = (self.seed * 1103515245 + 12345) % (1 << 31)
        return choices[(self.seed >> 12) % len(choices)]

    def state(self):
        facts = [f"{self.pick(('raw', 'raw', 'raw', 'cooked'))} {dish}" for dish in DISHES]
        facts = facts[self.pick((0, 0, 1)) :] + ["mains"] * self.pick((0, 1))
        return frozenset(facts), self.pick(range(5)), self.pick(range(-2, 2))

    def goal(self):
        if self.pick((0, 1)):
            return self.pick(("", "", "not ")) + self.pick(FACTS)
        name = self.pick(("water", "water", "heat"))
        return f"{name} {self.pick(sorted(RELATIONS))} {self.pick((-1, 0, 1, 2, 2.5, 3, 4))}"

    def wish(self):
        return self.goal() if self.pick((0, 1, 1)) else [self.goal(), self.goal()]


def judge(result, state, goal, want):
    """Check all that a result says. Returns which of the wishes its plan meets."""
    states = reachable(state)
    if result.status == "unsolvable":
        assert not any(meets(each, goal) for each in states)
    for item in result.unreachable:
        assert not any(meets(each, item) for each in states), (state, goal, item)
    if result.status != "solved":
        return None
    end = after_steps(state, result.steps)
    assert meets(end, goal)
    met = [meets(end, wish) for wish in want]
    assert list(result.dropped) == [w for w in want if not meets(end, w)], (state, goal, want)
    assert all(wish in result.dropped for wish in result.given_up)
    for index, wish in enumerate(want):
        if wish in result.dropped and wish not in result.given_up:
            wanted = goal + [want[i] for i in range(index) if met[i]] + [wish]
            assert not any(meets(each, wanted) for each in states), (state, goal, want)
    return met


def check_a_bound_that_holds_is_not_unreachable():
    planner = Planner(sys.argv[1])
    state = ["raw a", "water = 3", "heat = 0"]
    water = planner.fact("water")
    for goal, unreachable in (
        (["water >= 2", "water >= 4"], ["water >= 4"]),
        (["water > 3", "water = 3", "water >= 3", "water >= 5"], ["water > 3", "water >= 5"]),
        ({"water >= 4": True, "water": 3}, ["water >= 4"]),
        ([(water, ">=", 4), (water, ">", 2.5), "water <= 2"], [(water, ">=", 4)]),
    ):
        assert planner.plan(state, goal, timeout_ms=60000).unreachable == unreachable
        assert planner.result().unreachable == unreachable


def check_a_dict_is_one_wish():
    planner = Planner(sys.argv[1])
    want = [{"raw a": False, "water": 2}, {"raw a": True}, {"mains": False}]
    result = planner.plan(["raw a", "water = 3", "heat = 0"], [], want=want)
    assert (result.steps, result.dropped) == ([("cook", "a")], [want[1]])


def check_unreachable_goals():
    dice, listed = Dice(1), 0
    for learn in (False, True):
        planner = Planner(sys.argv[1], learn)
        for _ in range(2 * ROUNDS):
            state, goal = dice.state(), [dice.goal() for _ in range(dice.pick((2, 3, 5)))]
            want = [dice.wish()] * dice.pick((0, 1))
            result = planner.plan(spelled(state), goal, want=want)
            judge(result, state, goal, want)
            listed += len(result.unreachable)
            if "mains" not in state[0] and result.status != "solved":  # so water can only fall
                for item in goal:
                    if item.startswith("water >") and not meets(state, item):
                        assert item in result.unreachable
    assert listed


def check_wishes_whenever_planning_stops():
    dice, dearer, unproved = Dice(2), 0, 0
    for options in ({}, {"learn": True}, {"cases": False, "arena": 2048}):
        planner = Planner(sys.argv[1], **options)
        for _ in range(ROUNDS):
            state, goal = dice.state(), [dice.goal()]
            want = [dice.wish() for _ in range(dice.pick((1, 3, 5)))]
            planner.start(spelled(state), goal, effort=dice.pick((0, 1)), want=want)
            before = None
            for slices in [dice.pick((0, 1, 2, 5, 9)) for _ in range(4)] + [1 << 20]:
                for _ in range(slices):
                    if planner.step(1000):
                        break
                if not dice.pick(range(4)):
                    planner.hurry()
                result = planner.result()
                met = judge(result, state, goal, want)
                if before:
                    assert met > before[0] or (met == before[0] and result.cost <= before[1])
                    dearer += result.cost > before[1]
                unproved += len(result.given_up)
                done = dice.pick((0, 0, 1)) if result.steps else 0
                state = after_steps(state, result.steps[:done])
                planner.resume(done)
                before = met and (met, planner.result().cost)
    assert dearer and unproved


if __name__ == "__main__":
    run_checks(globals())
