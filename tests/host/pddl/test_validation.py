"""`caseplan check`, against the tests' own semantics and against unified-planning's validator."""

from fractions import Fraction
from pathlib import Path
from random import Random

import pytest
from typer.testing import CliRunner
from unified_planning.engines.plan_validator import TimeTriggeredPlanValidator
from unified_planning.io import PDDLReader

from caseplan_host.cli import app
from caseplan_host.errors import InputError
from caseplan_host.grounding.validation import Validator
from caseplan_host.packs.numbers import spell_bound
from caseplan_host.pddl import Source
from caseplan_host.pddl.domain import read_domain
from caseplan_host.pddl.instance import read_instance
from caseplan_host.pddl.plans import read_plan
from tests.core.planning.worlds import build
from tests.core.routes.movers import CLINIC
from tests.host.random_domains import EXTRAS, random_domain, random_scene

pytestmark = pytest.mark.filterwarnings("ignore::pyparsing.PyparsingDeprecationWarning")
FILES = Path(__file__).with_name("cases") / "check-ignores-times"
CART = [(FILES / f"{name}.pddl").read_text() for name in ("domain", "problem")]
FILL, ROLL = "0: (fill shed) [4.5]\n", "5: (roll shed beans) [12.5]\n"


def fault(world, plan, ignored=("total-cost",)):
    problem = Source("problem.pddl", world[1])
    domain = read_domain(Source("domain.pddl", world[0]), [problem])
    instance = read_instance(problem, domain.vocabulary)
    steps = read_plan(Source("my.plan", plan), domain, instance)
    return Validator(domain, instance, ignored, spell_bound).fault(steps)


@pytest.mark.parametrize(
    ("plan", "status", "said"),
    [
        ("unsorted", 0, "the plan holds"),
        ("at-once", 1, "step 3, (water beans), lacks: tank >= 1.5"),
        ("wrong-durations", 1, "step 1, (fill shed), is given 0.1 as its duration, but takes 4.5"),
    ],
)
def test_the_command(tmp_path, plan, status, said):
    files = build(tmp_path / "p.cpk", CART, "whole"), FILES / "problem.pddl", FILES / f"{plan}.plan"
    done = CliRunner().invoke(app, ["check", *map(str, files)])
    assert (done.exit_code, done.stdout) == (status, said + "\n")


@pytest.mark.parametrize(
    ("plan", "said"),
    [
        ("(fill shed)\n(ROLL shed beans) ; no times\n(water beans)", None),
        (FILL + ROLL + "1.8e1:(water beans)[3.0004]", None),
        (FILL + ROLL + "18.0003: (WATER BEANS) [D:3.0000; C:1.0000]", None),
        (FILL + "4.5: (roll shed beans) [12.5]\n18: (water beans) [3]", None),
        (FILL + "4: (roll shed beans) [12.5]", "step 1, (fill shed), lacks: at shed"),
        (FILL + ROLL + "17: (water beans) [3]", "step 3, (water beans), lacks: at beans"),
        (FILL + ROLL + ROLL, "step 2, (roll shed beans), changes (at shed) at the very time"),
        (FILL + ROLL, "the goal lacks: wet beans"),
        ("-1: (fill shed) [4.5]", "starts before time 0"),
        ("0: (fill shed)", "has no duration"),
        ("(roll shed shed)", "lacks: a duration"),
        ("0: (roll shed shed) [1]", "lacks: a value for metres shed shed"),
        ("0: (fill beans) [4.5]", "lacks: tap beans"),
    ],
)
def test_what_is_wrong_is_named(plan, said):
    found = fault(CART, plan)
    assert found is None if said is None else said in found


@pytest.mark.parametrize(
    ("plan", "said"),
    [
        ("(fil shed)", "my.plan:1: unknown action fil .*fill"),
        ("(fill)", "takes 1 arguments, not 0"),
        ("\n(fill moon)", "my.plan:2: unknown object moon"),
        (FILL + "(water shed)", "every step a time, or none"),
        ("fill shed", "expected one step"),
    ],
)
def test_what_is_no_plan_is_refused(plan, said):
    with pytest.raises(InputError, match=said):
        fault(CART, plan)


@pytest.mark.parametrize("seed", range(12))
def test_a_step_holds_just_where_the_formulas_say(seed):
    draw, extras = Random(seed), Random(seed).sample(sorted(EXTRAS), seed % 3)
    domain, scene = random_domain(draw, extras), random_scene(draw, extras)
    world, state, steps, tried = (domain.pddl(), domain.problem_pddl(scene)), scene.state, [], set()
    for _ in range(6):
        following = domain.successors(state, scene.objects)
        tried |= following.keys()
        for step in draw.sample(sorted(tried), min(len(tried), 6)):
            found = fault(world, "\n".join(f"({' '.join(each)})" for each in [*steps, step]))
            assert (not found or found.startswith("the goal")) == (step in following), found
        if following:
            steps.append(draw.choice(sorted(following)))
            state = following[steps[-1]]


def test_overlapping_steps_are_judged_as_unified_planning_judges_them():
    sample = CLINIC[1].replace("(lies blood f) (lies linen a) (lies mail b)", "(unlocked)")
    steps = {"lift ann blood a": 1, "roll ann a b": 2, "unlock ann b e": 2, "roll bob d e": 2.5}
    steps |= {"cross bob e b": 1, "leave ann blood b": 1}
    reader, draw, verdicts = PDDLReader(), Random(0), []
    problem = reader.parse_problem_string(CLINIC[0], sample)
    validator = TimeTriggeredPlanValidator()
    validator.skip_checks = True  # it doubts that it can do with undefined distances
    for _ in range(60):
        starts = (usual + draw.uniform(-1.2, 1.2) for usual in (1.5, 3.5, 6.5, 3, 9.5, 7))
        plan = "".join(
            f"{start:.3f}: ({step}) [{steps[step]}]\n"
            for start, step in zip(starts, steps, strict=True)
        )
        theirs = validator.validate(problem, reader.parse_plan_string(problem, plan))
        verdicts.append(bool(theirs))
        ours = fault((CLINIC[0], sample), plan)
        # It misses an `over all` that fails only just after a start which has no effects.
        assert (ours is None) == verdicts[-1] or "(unlock ann b e), lacks: near" in str(ours), plan
    assert Fraction(1, 5) < Fraction(sum(verdicts), len(verdicts)) < Fraction(4, 5)
