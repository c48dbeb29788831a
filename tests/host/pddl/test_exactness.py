"""The compiled task against a direct reading of random domains."""

import os
import re
from collections import Counter
from dataclasses import replace
from random import Random

import pytest

from caseplan_host.errors import InputError
from caseplan_host.grounding import Signature, compile_task, read_problem, signature
from caseplan_host.pddl import Source, write_problem
from tests.host.random_domains import EXTRAS, holds, random_condition, random_setting, vary_scene
from tests.host.task_semantics import meets, moves, start_of, successors

BATCH = 40
SEEDS = range(*map(int, os.environ.get("CASEPLAN_SEEDS", "0:30").split(":")))


def compile_scenes(domain, scenes, sensed):
    sources = [Source("sample.pddl", domain.problem_pddl(scene)) for scene in scenes]
    return compile_task(Source("domain.pddl", domain.pddl()), sources, sensed)


def compiled(seed):
    random = Random(seed)
    domain, samples, sensed = random_setting(random)
    return random, domain, samples, compile_scenes(domain, samples, sensed)


def real_moves(found, state):
    return {name: after for name, after in found.items() if after != state}


def expected_moves(domain, task, scene, state):
    constant = {fact for fact in scene.state if fact[0] in task.constant}
    found = domain.successors(state | constant, scene.objects)
    return real_moves({name: after - constant for name, after in found.items()}, state)


@pytest.mark.parametrize("batch", range(5))
def test_any_subset_of_the_facts_has_the_right_successors_and_keeps_its_mutexes(batch):
    groups = 0
    for seed in range(batch * BATCH, (batch + 1) * BATCH):
        random, domain, samples, task = compiled(seed)
        mutexes = [{task.facts[fact] for fact in group} for group in task.mutexes]
        groups += len(mutexes)
        for _ in range(30):
            density = random.random() ** 2
            state = frozenset(fact for fact in task.facts if random.random() < density)
            found = real_moves(successors(task, state), state)
            assert found == expected_moves(domain, task, samples[0], state), seed
            for group in mutexes:
                if len(group & state) <= 1:
                    assert all(len(group & after) <= 1 for after in found.values()), seed
    assert groups > BATCH / 2


@pytest.mark.parametrize("batch", range(5))
def test_an_accepted_file_means_the_same_to_the_task_as_it_does_by_itself(batch):
    smaller = refused = 0
    for seed in range(batch * BATCH, (batch + 1) * BATCH):
        random, domain, samples, task = compiled(seed)
        known = signature(task)
        for _ in range(15):
            scene = vary_scene(random, samples[0])
            try:
                problem = read_problem(Source("new.pddl", domain.problem_pddl(scene)), known)
            except InputError as error:
                assert re.search(r"\((\w+).*--sensed \1\b|the object \w\d", str(error)), seed
                refused += 1
                continue
            smaller += len(scene.objects) < len(task.objects)
            again = read_problem(Source("again.pddl", write_problem(task, problem)), known)
            assert again.state == problem.state, seed
            assert again.goals == problem.goals or not problem.goals, seed
            state = frozenset(problem.state)
            constant = scene.state - state
            for _ in range(6):
                assert meets(problem, state) == holds(
                    scene.goal, state | constant, scene.objects, {}
                ), seed
                found = real_moves(successors(task, state), state)
                assert found == expected_moves(domain, task, scene, state), seed
                state = found[random.choice(sorted(found))] if found else state
    assert smaller > 5
    assert refused > 5


def visible(task, state):
    """What the task and the formulas must agree on: the facts that can change, and the fluents."""
    return frozenset(
        fact
        for fact in state
        if fact[0] not in task.constant and fact[0][0] != ":"
        if fact[0] != "=" or fact[1] in task.fluents
        if fact[0] != "=" or (f":undefined-{fact[1][0]}", *fact[1][1:]) not in state
    )


def walk_together(random, domain, scene, task, problem, tally):
    """The task and the formulas allow the same steps, at the same cost, and meet the goal alike."""
    ours, theirs = start_of(problem), scene.state
    groups = [{task.facts[fact] for fact in group} for group in task.mutexes]
    groups = [group for group in groups if len(group & ours) <= 1]

    def real(found, state):
        def own(facts):
            return frozenset(
                fact
                for fact in visible(task, facts)
                if fact[0] != "=" or scene.objects.keys() >= set(fact[1][1:])
            )

        ends = {name: replace(move, state=own(move.state)) for name, move in found.items()}
        return {name: move for name, move in ends.items() if move.state != own(state)}

    for _ in range(8):
        met = meets(problem, ours)
        assert met == holds(scene.goal, theirs, scene.objects, {})
        compiled_moves, written_moves = moves(task, ours), domain.moves(theirs, scene.objects)
        steps = real(compiled_moves, ours)
        assert steps == real(written_moves, theirs)
        tally.update(steps=len(steps), met=met, shorthands=bool(task.shorthands))
        if not steps:
            return
        step = random.choice(sorted(steps))
        ours, theirs = compiled_moves[step].state, written_moves[step].state
        assert all(len(group & ours) <= 1 for group in groups)


def crowded_goal(random, scene):
    def clause():
        return ("or", *(random_condition(random, scene.objects, 0, scene.extras) for _ in range(4)))

    return replace(scene, goal=("and", *(clause() for _ in range(7))))


@pytest.mark.parametrize("extras", [EXTRAS[:1], EXTRAS[1:4:2], EXTRAS[2:3], EXTRAS[:4], EXTRAS])
def test_numbers_durations_and_derived_predicates_mean_what_their_formulas_do(extras, subtests):
    tally = Counter()
    for seed in SEEDS:
        with subtests.test(seed=seed):
            random = Random(f"{extras} {seed}")
            domain, samples, sensed = random_setting(random, extras)
            if seed % 5 == 0:
                samples[0] = crowded_goal(random, samples[0])
            task = compile_scenes(domain, samples, sensed)
            for scene, problem in zip(samples, task.samples, strict=True):
                walk_together(random, domain, scene, task, problem, tally)
            known = Signature.from_json(signature(task).to_json())
            for number in range(6):
                scene = vary_scene(random, samples[0])
                source = Source("new.pddl", domain.problem_pddl(scene))
                try:
                    pair = task, read_problem(source, known)
                except InputError as error:
                    assert "add this file to the samples" in str(error)
                    if number:
                        continue
                    tally["advice followed"] += 1
                    wider = compile_scenes(domain, [*samples, scene], sensed)
                    pair = wider, wider.samples[-1]
                walk_together(random, domain, scene, *pair, tally)
    print(tally)
    assert all(tally[key] for key in ("met", "advice followed", "shorthands"))
    assert tally["steps"] > 10 * len(SEEDS)
