"""Random domains under updates, new names, wishes and patterns, with a store that learns.

The judge is that of test_never_wrong.py, and so is CASEPLAN_SEEDS.
"""

from collections import Counter
from dataclasses import replace
from fractions import Fraction
from random import Random

import pytest

from caseplan import Planner
from caseplan.model.strategy import BRANCH_AND_BOUND, LOCAL_SEARCH, ROUTES
from caseplan_host import grounding, packs, pddl
from caseplan_host.errors import InputError
from caseplan_host.packs.route_tables import route_sections
from caseplan_host.packs.tables import Layout
from caseplan_host.running.answering import Run, answers
from tests.core.planning.worlds import KINDS, build
from tests.host.formula_semantics import (
    CHANGING,
    all_atoms,
    holds,
    text,
    values_in,
)
from tests.host.random_domains import (
    AMOUNTS,
    random_atom,
    random_domain,
    random_scene,
    tidy_state,
)
from tests.host.test_never_wrong import SEEDS, Judge

SCENES = 8
MAP = ("link", "safe", "heavy", "weight")


def spell(literal):
    return text(literal).replace("(", "").replace(")", "")


class Field:
    """A random domain whose map is editable. With `spares`, gadgets come and go instead."""

    def __init__(self, seed, extras, spares, path):
        self.random, self.spares, self.path = Random(f"field {seed}"), spares, path
        self.editable = MAP[: 2 if spares else 4 if extras else 3]
        while not self.build(list(KINDS)[seed % 3], extras, seed % 2):
            pass
        self.planner = Planner(path, learn=True)
        self.map = {fact for fact in self.sample.state if fact[0] not in CHANGING}
        self.objects = dict(self.sample.objects)

    def build(self, kind, extras, routes):
        self.domain, self.sample = (f(self.random, extras) for f in (random_domain, random_scene))
        world = self.domain.pddl(), self.domain.problem_pddl(self.sample)
        sensed = [*CHANGING, *["fuel", "stock"] * bool(extras)]
        spares = {"gadget": 2} if self.spares else None
        try:
            domain, sample = (pddl.Source("given.pddl", each) for each in world)
            layout = Layout(grounding.compile_task(domain, [sample], sensed, self.editable, spares))
            kind = kind if layout.liftable else kind.replace("lifted", "ground")
            routed = routes and kind != "whole" and route_sections(layout)
            passes = {
                "passes": LOCAL_SEARCH | (ROUTES if routed else BRANCH_AND_BOUND),
                "effort": 8000,
            }
            build(self.path, world, kind, sensed, None, self.editable, spares, **passes)
        except InputError as error:
            assert any(cause in str(error) for cause in ("--sensed", "no sample has")), error
            return False
        return True

    def edit(self):
        random, values = self.random, values_in(self.sample.state)
        facts = sorted(fact for fact in self.sample.state if fact[0] in self.editable)
        changes = {fact: random.random() < 0.6 for fact in random.sample(facts, 2)}
        self.map = self.map - changes.keys() | {fact for fact in changes if changes[fact]}
        for term in sorted(term for term in values if term[0] in self.editable):
            if random.random() < 0.5:
                changes[term] = random.choice([*AMOUNTS, Fraction(3, 2)])
                self.map = {fact for fact in self.map if fact[:2] != ("=", term)}
                self.map.add(("=", term, changes[term]))
        self.planner.update(changes)

    def rename(self, name):
        """Bind a name, or release it. A new gadget is like the sample's."""

        def copy(form):
            return (
                tuple(map(copy, form)) if isinstance(form, tuple) else {"g1": name}.get(form, form)
            )

        if self.objects.pop(name, None):
            self.planner.release(name)
            self.map = {fact for fact in self.map if name not in text(fact)}
        else:
            self.objects[self.planner.bind(name, "gadget")] = "gadget"
            self.map |= set(map(copy, self.map))

    def restart(self):
        self.planner.save()
        self.planner = Planner(self.path, learn=self.random.random() < 0.7)
        for name in self.objects.keys() - self.sample.objects.keys():
            self.planner.bind(name, "gadget")

    def literal(self):
        random = self.random
        if self.sample.extras and random.random() < 0.25:
            return (random.choice([">=", "<", "="]), ("fuel",), random.choice(AMOUNTS))
        atom = random_atom(random, self.objects, CHANGING)
        return ("not", atom) if random.random() < 0.3 else atom


def given(literal):
    if literal[0] in ("=", "<", ">="):
        return f"{spell(literal[1])} {literal[0]} {literal[2]}"
    return spell(literal)


@pytest.mark.parametrize("spares", [False, True], ids=["edits", "spares"])
@pytest.mark.parametrize("extras", [(), ("numbers", "durations")], ids=["facts", "numbers"])
def test_every_answer_is_right(extras, spares, tmp_path, subtests):
    tally = Counter()
    for seed in SEEDS:
        with subtests.test(seed=seed):
            field = Field(seed, extras[: 1 + seed % 2], spares, tmp_path / f"{seed}.cpk")
            for _ in range(SCENES):
                field.edit()
                if spares and field.random.random() < 0.4:
                    new = field.objects.keys() - field.sample.objects.keys()
                    field.rename(min(new) if new else f"new{field.random.randrange(3)}")
                if field.random.random() < 0.3:
                    field.restart()
                check_one_problem(field, tally)
    print(dict(tally))
    assert all(tally[each] for each in ("solved", "unsolvable", "kept", "refuted", "file")), tally


def check_one_problem(field, tally):
    random, objects, planner = field.random, dict(field.objects), field.planner
    changing = tidy_state(random, objects)
    state = frozenset(field.map | changing)
    numbers = [("=", *each) for each in values_in(state).items() if each[0][0] not in MAP]
    facts = list(map(given, sorted(changing) + sorted(numbers)))
    goal, wishes = [field.literal()], [field.literal() for _ in range(random.randrange(4))]
    scene = replace(field.sample, objects=objects, state=state, goal=("and", *goal))
    pattern = random.choice([None, None, ("go", "*", "p1"), ("take", "g1", "*")])
    pattern = pattern if pattern and pattern[0] in planner.parts.names.words else None
    moves = [("go", *atom[1:]) for atom in all_atoms(["link"], objects)]
    moves += [("take", *atom[1:]) for atom in all_atoms(["at"], objects)]
    avoid = [
        m for m in moves if pattern and all(p in ("*", n) for p, n in zip(pattern, m, strict=True))
    ]

    want = list(map(given, wishes))
    result = planner.plan(facts, map(given, goal), [pattern] * bool(pattern), want=want)
    tally[result.status] += 1
    judge = Judge(field.domain, scene, avoid)
    kept = ("and", *goal)
    for wish in wishes if result.status == "solved" else ():
        if given(wish) not in result.dropped:
            kept = (*kept, wish)
            tally["kept"] += 1
        elif given(wish) not in result.given_up:
            assert not judge.can_reach((*kept, wish)), "the wish could have been met"
            tally["refuted"] += 1
        else:
            assert judge.timed or len(judge.states) > 100, "there was no need to give up"
    judge.scene = replace(scene, goal=kept)
    cost, durations = result.exact or ((result.cost, 1), ())
    durations = [each and Fraction(*each) for each in durations]
    judge.check(result.status, result.steps, Fraction(*cost), durations)

    # The same problem as a file, whose map has nothing to do with the one that was saved.
    path = field.path.with_suffix(".pddl")
    path.write_text(field.domain.problem_pddl(scene))
    (reply,) = answers(field.path, [packs.load(field.path).read_problem(path)], Run())
    judge = Judge(field.domain, scene) if avoid else judge
    judge.scene = scene
    judge.check(reply["status"], reply["steps"], reply["cost"], reply.get("durations", ()))
    tally["file"] += 1

    # A plan is checked against the next map.
    field.edit()
    state = frozenset(field.map | changing)
    failure = planner.check(result.steps, facts, map(given, goal))
    for index, step in enumerate(result.steps):
        if not (state := field.domain.successors(state, objects).get(step)):
            assert failure[0] == index
            return
    assert bool(failure) != holds(scene.goal, state, objects, {})
    assert not failure or failure[0] == len(result.steps)
