"""The compiled task against a direct reading of random domains."""

import re
from random import Random

import pytest

from caseplan_host.errors import InputError
from caseplan_host.pddl import Source, compile_task, read_problem, signature, write_problem
from tests.host.random_domains import holds, random_setting, vary_scene
from tests.host.task_semantics import meets, successors

BATCH = 40


def compiled(seed):
    random = Random(seed)
    domain, samples, sensed = random_setting(random)
    sources = [Source("sample.pddl", domain.problem_pddl(sample)) for sample in samples]
    task = compile_task(Source("domain.pddl", domain.pddl()), sources, sensed)
    return random, domain, samples, task


def real_moves(moves, state):
    return {name: after for name, after in moves.items() if after != state}


def expected_moves(domain, task, scene, state):
    constant = {fact for fact in scene.state if fact[0] in task.constant}
    moves = domain.successors(state | constant, scene.objects)
    return real_moves({name: after - constant for name, after in moves.items()}, state)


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
            moves = real_moves(successors(task, state), state)
            assert moves == expected_moves(domain, task, samples[0], state), seed
            for group in mutexes:
                if len(group & state) <= 1:
                    assert all(len(group & after) <= 1 for after in moves.values()), seed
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
                moves = real_moves(successors(task, state), state)
                assert moves == expected_moves(domain, task, scene, state), seed
                state = moves[random.choice(sorted(moves))] if moves else state
    assert smaller > 5
    assert refused > 5
