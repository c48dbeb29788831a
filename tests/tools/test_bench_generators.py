"""The benchmark's problems are new, repeatable, and inside what a pack of the sample covers."""

import pytest
from fast_downward.translate import instantiate, normalize, options, pddl_parser

from tools.bench import suite
from tools.bench.problem import parse

INSTANCES = [name for name in suite.SUITE if name not in ("blocks-25", "blocks-50")]


def relaxed_reachable(domain, problem):
    """The facts that can change and can come true, according to Fast Downward."""
    options.set_options([str(domain), str(problem)])
    task = pddl_parser.open(str(domain), str(problem))
    normalize.normalize(task)
    return {(atom.predicate, *atom.args) for atom in instantiate.explore(task)[1]}


@pytest.mark.parametrize("name", INSTANCES)
def test_problems_are_new_and_keep_to_the_sample(name, ipc, tmp_path):
    files = suite.write(suite.SUITE[name], ipc, tmp_path, seed=1, count=25)
    sample, *problems = (parse(path.read_text()) for path in files.samples + files.problems)
    reachable = relaxed_reachable(files.domain, files.samples[0])
    assert len({(p.init, frozenset(p.goal)) for p in (sample, *problems)}) == 26
    for problem in problems:
        assert (problem.objects, problem.numbers) == (sample.objects, sample.numbers)
        assert problem.init - reachable == sample.init - reachable
        assert set(problem.goal) <= reachable
        assert not set(problem.goal) <= problem.init


def test_the_seed_alone_decides_the_problems(ipc):
    instance = suite.SUITE["depot-p03"]
    sample = parse((ipc / instance.source).read_text())
    first = suite.unseen(instance, sample, seed=1, count=5)
    assert suite.unseen(instance, sample, seed=1, count=8)[:5] == first
    assert not set(suite.unseen(instance, sample, seed=2, count=5)) & set(first)


@pytest.mark.parametrize("name", ["sokoban", "miconic-simpleadl"])
def test_the_smallest_instances_have_enough_problems(name, ipc):
    instance = suite.SUITE[name]
    sample = parse((ipc / instance.source).read_text())
    assert len(set(suite.unseen(instance, sample, 1, suite.MOST_PROBLEMS))) == suite.MOST_PROBLEMS
