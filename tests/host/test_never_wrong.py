"""Random domains, end to end: a valid plan, a true "unsolvable", or a refusal with its remedy.

The judges share no code with the product: exhaustive search over the formulas as written, and
unified-planning's validator. CASEPLAN_SEEDS=FIRST:END runs other seeds, or more of them.
"""

import os
import re
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from functools import cache, cached_property
from random import Random

import pytest
from unified_planning.engines import SequentialPlanValidator, ValidationResultStatus
from unified_planning.engines.plan_validator import TimeTriggeredPlanValidator
from unified_planning.exceptions import UPConflictingEffectsException
from unified_planning.io import PDDLReader

from caseplan import Planner
from caseplan.model.strategy import GROUND_GOALS, JOBS_ONLY, LIFTED_GOALS
from caseplan_host import packs
from caseplan_host.errors import InputError
from caseplan_host.pddl.writer import in_turn, write_timed_plan
from caseplan_host.running.answering import Run, answers
from caseplan_host.training.report import train_pack
from caseplan_host.training.selection import Options
from tests.host.random_domains import (
    CHANGING,
    EXTRAS,
    holds,
    random_atom,
    random_goal,
    random_setting,
    text,
    vary_scene,
)

SEEDS = range(*map(int, os.environ.get("CASEPLAN_SEEDS", "0:4").split(":")))
pytestmark = pytest.mark.filterwarnings("ignore::pyparsing.PyparsingDeprecationWarning")

SCENES = 30
VALIDATED = 2
"""Problems of each domain whose plans also go to the outside validator, which reads slowly."""
FEW_STATES = 500
"""The smallest trained arena holds this many. In a larger space, search may say that it is full."""
KINDS = {"whole": JOBS_ONLY, "ground": GROUND_GOALS, "lifted": LIFTED_GOALS}
READABLE = {"numbers", "durations"}
"""The extras that the outside validator reads."""


@cache
def reader():
    return PDDLReader()


class Judge:
    """The truth about one problem."""

    def __init__(self, domain, scene, avoid=()):
        self.domain, self.scene, self.avoid = domain, scene, avoid
        self.timed = any(each.timing for each in domain.operators.values())

    @cached_property
    def states(self):
        return list(self.domain.reachable(self.scene, self.avoid))

    def can_reach(self, goal):
        return any(holds(goal, state, self.scene.objects, {}) for state in self.states)

    def check(self, status, steps, cost, durations=()):
        domain, scene = self.domain, self.scene
        if status == "out_of_memory":
            assert not steps
            assert len(self.states) > FEW_STATES, "the arena has room for every state"
            return
        if status != "solved":
            assert status == "unsolvable" or (status == "no_plan_found" and self.timed)
            assert not steps
            assert not self.can_reach(scene.goal), "a plan exists"
            return
        state, taken = scene.state, []
        for step in map(tuple, steps):
            moves = domain.moves(state, scene.objects)
            assert step in moves, f"{step} does not apply"
            assert step not in self.avoid
            taken.append(moves[step])
            state = moves[step].state
        assert holds(scene.goal, state, scene.objects, {}), "the plan misses the goal"
        assert cost == sum(move.cost for move in taken)
        assert list(durations) == [move.duration for move in taken if self.timed]

    @cached_property
    def parsed(self):
        texts = self.domain.pddl(), self.domain.problem_pddl(self.scene)
        return reader().parse_problem_string(*texts)

    def validator_accepts(self, steps, durations=()):
        lines = "\n".join(map(text, steps))
        if durations:
            lines = write_timed_plan(steps, in_turn(durations), durations)
        validator = TimeTriggeredPlanValidator() if durations else SequentialPlanValidator()
        result = validator.validate(self.parsed, reader().parse_plan_string(self.parsed, lines))
        return result.status == ValidationResultStatus.VALID


class Trial:
    """A random domain, trained as `caseplan train` would. Odd seeds leave the store empty."""

    def __init__(self, kind, seed, folder, extras=()):
        self.extras = extras
        self.random = Random(f"{kind} {seed}")
        self.folder = folder
        self.path = folder / "random.cpk"
        budget = 4096 if seed % 4 == 3 else 512
        options = Options(budget=budget, seed=seed, kind=KINDS[kind], empty=seed % 2 == 1)
        options = replace(options, sequential=True)  # tests/core/schedule has overlap
        while not self.train(options):
            pass
        self.pack = packs.load(self.path)

    def train(self, options):
        self.domain, self.samples, sensed = random_setting(self.random, self.extras)
        (self.folder / "domain.pddl").write_text(self.domain.pddl())
        samples = [self.write(each, f"sample{n}") for n, each in enumerate(self.samples)]
        try:
            train_pack(self.folder / "domain.pddl", samples, self.path, options, sensed)
        except InputError as error:
            if "no sample can be solved" in str(error):
                assert not any(Judge(self.domain, s).can_reach(s.goal) for s in self.samples)
            elif "cases cannot have variables" not in str(error):
                raise
            return False
        return True

    def write(self, scene, name):
        path = self.folder / f"{name}.pddl"
        path.write_text(self.domain.problem_pddl(scene))
        return path

    def scene(self):
        """A new problem. Half the goals are taken from a reachable state, so that plans exist."""
        random = self.random
        scene = vary_scene(random, self.samples[0])
        if random.random() < 0.2:
            scene = replace(
                self.samples[0], goal=random_goal(random, self.samples[0].objects, self.extras)
            )
        if random.random() < 0.5:
            return scene
        state = scene.state
        for _ in range(12):
            moves = self.domain.successors(state, scene.objects)
            state = moves[random.choice(sorted(moves))] if moves else state
        changes = sorted(state ^ scene.state)
        atoms = random.sample(changes, min(len(changes), 4))
        literals = [
            (random.choice(["=", "<=", ">="]), *a[1:]) if a[0] == "=" else a
            for a in atoms
            if a in state
        ]
        literals += [
            ("not", a) for a in atoms if a not in state and a[0] != "=" and random.random() < 0.2
        ]
        return replace(scene, goal=("and", *literals))

    def check_refusal(self, message, scene):
        """It names an object or a fact in which the scene really differs, and the remedy."""
        if found := re.search(r"the object (\w+)", message):
            assert (found[1] in scene.objects) != (found[1] in self.samples[0].objects)
            return
        if self.extras and re.search(r"\b(fuel|stock|weight)\b.*(--sensed|sample)", message):
            return
        found = re.search(r"[('](\w+)([\w ]*)[)'].*--sensed \1\b", message)
        assert found, message
        fact = (found[1], *found[2].split())
        assert all((fact in scene.state) != (fact in each.state) for each in self.samples), message


@pytest.mark.slow
@pytest.mark.parametrize("kind", KINDS)
def test_every_answer_is_right(kind, tmp_path, subtests):
    tally = Counter()
    for seed in SEEDS:
        with subtests.test(seed=seed):
            trial = Trial(kind, seed, tmp_path)
            check_problem_files(trial, tally)
            check_the_api_with_steps_to_avoid(trial, tally)
    print(kind, dict(tally))
    outcomes = ("solved", "unsolvable", "refused", "spared a search", "validated", "avoided")
    assert all(tally[outcome] for outcome in outcomes), tally


@pytest.mark.parametrize(
    ("kind", "extras"),
    [("lifted", ("numbers",)), ("whole", ("numbers", "durations")), ("ground", EXTRAS)],
    ids=["numbers", "durations", "everything"],
)
def test_with_numbers_durations_and_derived_predicates(kind, extras, tmp_path, subtests):
    tally = Counter()
    for seed in SEEDS[: max(1 + (kind == "whole"), len(SEEDS) // 4)]:
        with subtests.test(seed=seed):
            check_problem_files(Trial(kind, seed, tmp_path, extras), tally)
    print(extras, dict(tally))
    assert tally["solved"] and tally["unsolvable"] + tally["no_plan_found"], tally
    assert tally["validated"] or not READABLE.issuperset(extras), tally


def check_problem_files(trial, tally):
    judges, problems = [], []
    for number in range(SCENES):
        scene = trial.scene()
        try:
            problems.append(trial.pack.read_problem(trial.write(scene, f"problem{number}")))
            judges.append(Judge(trial.domain, scene))
        except InputError as error:
            trial.check_refusal(str(error), scene)
            tally["refused"] += 1

    # Each learning run saves the pack, so the next meets the same problems with their cases.
    runs = [Run(cases=False), Run(), Run(learn=True), Run(learn=True, heap=1 << 20), Run()]
    replies = [list(answers(trial.path, problems, run)) for run in runs]
    plans = {}
    for judge, *its in zip(judges, *replies, strict=True):
        for reply in its:
            judge.check(reply["status"], reply["steps"], reply["cost"], reply.get("durations", ()))
            tally[reply["status"]] += 1
        if found := {
            (tuple(map(tuple, reply["steps"])), tuple(reply.get("durations", ())))
            for reply in its
            if reply["steps"]
        }:
            plans[judge] = found
            tally["spared a search"] += its[0]["expansions"] > 0 == its[-1]["expansions"]
    longest = sorted(plans, key=lambda each: -sum(len(steps) for steps, _ in plans[each]))
    enough = tally["validated"] + VALIDATED
    for number, judge in enumerate(longest if validator_reads(trial) else ()):
        if number >= VALIDATED and tally["validated"] >= enough:
            break
        with suppress(UPConflictingEffectsException):  # it reads no such action, even an unused one
            for steps, durations in plans[judge]:
                # Its timed validator refuses two assignments, even of one value.
                forms = (text(trial.domain.action_form(step[0])) for step in steps)
                if not durations or all(form.count("(assign") < 2 for form in forms):
                    assert judge.validator_accepts(steps, durations)
                    tally["validated"] += 1


def validator_reads(trial):
    """It takes an increase under a `forall` only once, if the variable is not used."""
    forms = [trial.domain.action_form(name) for name in trial.domain.operators]
    for form in forms:
        forms += [part for part in form if isinstance(part, tuple)]
        if form[:1] == ("forall",) and "crease" in text(form[2]) and "?e" not in text(form[2]):
            return False
    return READABLE.issuperset(trial.extras)


def check_the_api_with_steps_to_avoid(trial, tally):
    random, constant = trial.random, trial.pack.signature.constant
    sample = trial.samples[0]
    planner = Planner(str(trial.path), learn=True)
    for _ in range(SCENES):
        scene = trial.scene()
        if scene.objects != sample.objects:
            continue
        literals = [
            literal
            for literal in scene.goal[1:]
            if (literal[1] if literal[0] == "not" else literal)[0] in set(CHANGING) - constant
        ] or [random_atom(random, scene.objects, sorted(set(CHANGING) - constant))]
        # A caller lists the facts that can change; the others are as in the samples.
        changing = sorted(fact for fact in scene.state if fact[0] not in constant)
        state = frozenset(changing) | {fact for fact in sample.state if fact[0] in constant}
        scene = replace(scene, state=state, goal=("and", *literals))
        goals = {re.sub(r"[()]", "", text(literal)): literal for literal in literals}
        avoid = []
        for _ in range(3):
            try:
                result = planner.plan([" ".join(fact) for fact in changing], list(goals), avoid)
            except ValueError as error:
                trial.check_refusal(str(error), scene)
                tally["refused"] += 1
                break
            judge = Judge(trial.domain, scene, avoid)
            judge.check(result.status, result.steps, result.cost)
            assert not any(judge.can_reach(goals[goal]) for goal in result.unreachable)
            tally[result.status] += 1
            tally["avoided"] += bool(avoid and result.steps)
            if not result.steps:
                break
            avoid = [*avoid, random.choice(result.steps)]


def test_the_judges_reject_wrong_answers():
    random = Random(1)
    while True:
        domain, (scene, *_), _ = random_setting(random)
        moves = domain.successors(scene.state, scene.objects)
        if step := next((name for name in moves if moves[name] - scene.state), None):
            break
    judge = Judge(domain, replace(scene, goal=min(moves[step] - scene.state)))
    cost = domain.operators[step[0]].cost if domain.priced else 1
    judge.check("solved", [step], cost)
    assert judge.validator_accepts([step])
    assert not judge.validator_accepts([])
    for wrong in [("unsolvable", [], 0), ("solved", [], 0), ("solved", [step], cost + 1)]:
        with pytest.raises(AssertionError):
            judge.check(*wrong)
    with pytest.raises(AssertionError):
        Judge(domain, scene, avoid=list(moves)).check("out_of_memory", [], 0)
