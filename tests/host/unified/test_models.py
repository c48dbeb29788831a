"""Models written with unified-planning, judged by its own validator."""

import re
import runpy
from fractions import Fraction
from pathlib import Path

import pytest
from unified_planning import shortcuts as up
from unified_planning.engines import PlanGenerationResultStatus as Status

import caseplan_host
from caseplan_host import InputError

ROOT = Path(__file__).parents[3]
VILLAGER = runpy.run_path(str(ROOT / "examples/villager/villager.py"))


def solve(problem, timeout=None, **params):
    caseplan_host.register_engine()
    with up.OneshotPlanner(name="caseplan", params=params) as engine:
        result = engine.solve(problem, timeout=timeout)
    if result.plan:
        with up.PlanValidator(problem_kind=problem.kind, plan_kind=result.plan.kind) as validator:
            assert validator.validate(problem, result.plan)
    return result


def jugs(goal):
    """Pouring takes two units from one jug and gives three to another, or to the same one."""
    jug = up.UserType("Jug")
    level = up.Fluent("Level", up.IntType(0, 5), j=jug)
    pour = up.InstantaneousAction("pour over", a=jug, b=jug)
    pour.add_decrease_effect(level(pour.a), 2)
    pour.add_increase_effect(level(pour.b), 3)
    problem = up.Problem("Jugs")
    problem.add_fluent(level, default_initial_value=1)
    problem.add_objects(both := [up.Object(name, jug) for name in ("A", "a")])
    problem.add_action(pour)
    problem.add_goal(up.GE(level(both[0]), goal))
    return problem


def test_the_bounds_of_a_type_hold_and_names_come_back():
    result = solve(jugs(5))
    assert result.status == Status.SOLVED_SATISFICING
    assert result.plan.actions[0].action.name == "pour over"
    assert solve(jugs(6)).status == Status.UNSOLVABLE_PROVEN


def test_a_fluent_whose_value_is_an_object():
    room = up.UserType("room")
    where, seen = up.Fluent("where", room), up.Fluent("seen", r=room)
    go, look = up.InstantaneousAction("go", r=room), up.InstantaneousAction("look", r=room)
    go.add_effect(where, go.r)
    look.add_precondition(up.Equals(where, look.r))
    look.add_effect(seen(look.r), True)
    problem = up.Problem()
    problem.add_objects(rooms := [up.Object(name, room) for name in "xyz"])
    problem.add_fluent(where, default_initial_value=rooms[0])
    problem.add_fluent(seen, default_initial_value=False)
    problem.add_actions([go, look])
    problem.add_goal(up.And(map(seen, rooms)))
    assert len(solve(problem).plan.actions) == 5


def oven(minutes):
    hot, baked = up.Fluent("hot"), up.Fluent("baked")
    heat, bake = up.DurativeAction("heat"), up.DurativeAction("bake")
    heat.set_fixed_duration(minutes)
    heat.add_effect(up.EndTiming(), hot, True)
    bake.set_fixed_duration(30)
    bake.add_condition(up.StartTiming(), hot)
    bake.add_effect(up.EndTiming(), baked, True)
    problem = up.Problem("oven")
    for fluent in (hot, baked):
        problem.add_fluent(fluent, default_initial_value=False)
    problem.add_actions([heat, bake])
    problem.add_goal(baked)
    return problem


def test_durative_actions_give_a_timed_plan():
    plan = solve(oven(Fraction(5, 2))).plan
    assert [length for _, _, length in plan.timed_actions] == [Fraction(5, 2), 30]


def test_what_pddl_would_change_is_refused(tmp_path):
    result = solve(oven(Fraction(1, 3)))
    assert result.status == Status.UNSUPPORTED_PROBLEM and "1/3" in result.log_messages[0].message
    invariant = jugs(3)
    invariant.add_state_invariant(up.LE(invariant.fluent("Level")(invariant.object("a")), 2))
    for model, samples, message in (
        (invariant, (), "STATE_INVARIANTS"),
        (jugs(3), oven(1), "other actions"),
        (jugs(3), "sample.pddl", "expected a unified-planning Problem"),
        ("domain.pddl", jugs(3), "give a domain file"),
    ):
        with pytest.raises(InputError, match=message):
            caseplan_host.train(model, samples, output=tmp_path / "p.cpk")
    assert not list(tmp_path.iterdir())


def test_a_deadline_that_has_passed():
    problem = VILLAGER["village"](VILLAGER["home"], 0, VILLAGER["fed"])
    assert solve(problem, timeout=0).status == Status.TIMEOUT


def test_the_villager_and_the_engine_with_its_pack(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    VILLAGER["main"]()
    lines = capsys.readouterr().out.splitlines()
    assert lines[1].count("chop") == 2 and "forest" not in lines[2] and "sell_fish" in lines[2]
    assert lines[3] == "Besieged: unsolvable"
    problem = VILLAGER["village"](VILLAGER["forest"], 0, VILLAGER["fed"])
    assert solve(problem, pack="villager.cpk").status == Status.SOLVED_SATISFICING
    assert solve(jugs(3), pack="villager.cpk").status == Status.UNSUPPORTED_PROBLEM


def test_the_manual(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    page = (ROOT / "docs/training.md").read_text()
    _, *blocks = re.findall(r"```python\n(.*?)```", page, re.S)
    exec("\n".join(blocks), {})
    assert capsys.readouterr().out.splitlines() == re.findall(r"print\(.*  # (.*)", page)


def kettle(interval):
    """Two steps in turn, each with this duration."""
    warm, hot = up.Fluent("warm"), up.Fluent("hot")
    problem = up.Problem("kettle")
    for fluent, before in ((warm, True), (hot, warm)):
        problem.add_fluent(fluent, default_initial_value=False)
        action = up.DurativeAction(f"make_{fluent.name}")
        action.set_duration_constraint(interval)
        action.add_condition(up.StartTiming(), before)
        action.add_effect(up.EndTiming(), fluent, True)
        problem.add_action(action)
    problem.add_goal(hot)
    return problem


@pytest.mark.parametrize("epsilon", [Fraction(1, 2), Fraction(1, 1000)])
def test_steps_are_a_problems_epsilon_apart(epsilon):
    problem = kettle(up.FixedDuration(up.Int(2)))
    problem.epsilon = epsilon
    assert [start for start, _, _ in solve(problem).plan.timed_actions] == [0, 2 + epsilon]


@pytest.mark.parametrize("upper", [3, Fraction(1001, 1000)])
@pytest.mark.parametrize(
    "kind", [up.OpenDurationInterval, up.LeftOpenDurationInterval, up.RightOpenDurationInterval]
)
def test_a_duration_may_have_open_bounds(kind, upper):
    result = solve(kettle(kind(up.Int(1), up.Real(Fraction(upper)))))
    assert all(1 <= length < 1.1 for _, _, length in result.plan.timed_actions)


def test_a_step_waits_for_a_timed_effect_and_others_overlap():
    problem = kettle(up.FixedDuration(up.Int(2)))
    power, laid = (problem.add_fluent(name, default_initial_value=False) for name in ("on", "laid"))
    problem.action("make_warm").add_condition(up.StartTiming(), power)
    problem.add_timed_effect(up.GlobalStartTiming(5), power, True)
    lay = up.DurativeAction("lay")
    lay.set_fixed_duration(8)
    lay.add_effect(up.EndTiming(), laid, True)
    problem.add_action(lay)
    problem.add_goal(laid)
    starts = {step.action.name: at for at, step, _ in solve(problem).plan.timed_actions}
    assert starts["lay"] == 0 and 5 < starts["make_warm"] < 5.1 and 7 < starts["make_hot"] < 7.1
