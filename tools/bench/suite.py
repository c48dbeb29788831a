"""The instances of the benchmark, and their problems on disk."""

import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import Enum
from pathlib import Path
from random import Random

from caseplan_host.errors import InputError
from tools.bench import dead_ends, generators
from tools.bench.problem import Problem, parse

ROOT = Path(__file__).resolve().parents[2]
IPC = Path(os.environ.get("CASEPLAN_IPC") or ROOT.parent / "shared" / "ipc")
"""Where the International Planning Competition's files are looked for by default."""

TRIVIAL = "one-step"

MOST_PROBLEMS = 150
"""The sokoban level has not many more hard positions than this."""

_TRIVIAL_DOMAIN = """(define (domain lamp) (:predicates (off) (on))
  (:action switch :parameters () :precondition (off) :effect (and (on) (not (off)))))"""
_TRIVIAL_PROBLEM = "(define (problem dark) (:domain lamp) (:objects) (:init (off)) (:goal (on)))"


class Kind(Enum):
    DECOMPOSABLE = "decomposable"
    LARGE = "large"
    DEAD_ENDS = "dead ends"
    CONDITIONAL = "conditional effects"
    GROWTH = "growth"
    TRIVIAL = "trivial"


@dataclass(frozen=True)
class Instance:
    name: str
    kind: Kind
    source: str
    """The competition's problem, which has its domain beside it."""
    generate: Callable[[Problem, Random], Problem]
    blocks: int = 0
    """For a size that the suite lacks: the number of blocks of a generated sample."""


_BLOCKS = "blocks/probBLOCKS-12-0.pddl"
_TEN = Kind.DECOMPOSABLE

SUITE = {
    instance.name: instance
    for instance in (
        Instance("blocks-12", _TEN, _BLOCKS, generators.blocks),
        Instance("gripper", _TEN, "gripper/prob09.pddl", generators.gripper),
        Instance("logistics", _TEN, "logistics00/probLOGISTICS-12-0.pddl", generators.logistics),
        Instance("depot-p03", _TEN, "depot/p03.pddl", generators.depot),
        Instance("driverlog", _TEN, "driverlog/p06.pddl", generators.driverlog),
        Instance("rovers", _TEN, "rovers/p05.pddl", generators.rovers),
        Instance("miconic", _TEN, "miconic/s10-0.pddl", generators.miconic),
        Instance("satellite", _TEN, "satellite/p05-pfile5.pddl", generators.satellite),
        Instance("zenotravel", _TEN, "zenotravel/p07.pddl", generators.zenotravel),
        Instance("transport", _TEN, "transport-opt08-strips/p03.pddl", generators.transport),
        Instance("blocks-17", Kind.LARGE, "blocks/probBLOCKS-17-0.pddl", generators.blocks),
        Instance("depot-p11", Kind.LARGE, "depot/p11.pddl", generators.depot),
        Instance("sokoban", Kind.DEAD_ENDS, "sokoban-opt08-strips/p02.pddl", dead_ends.sokoban),
        Instance(
            "nomystery", Kind.DEAD_ENDS, "nomystery-opt11-strips/p03.pddl", dead_ends.nomystery
        ),
        Instance(
            "miconic-simpleadl", Kind.CONDITIONAL, "miconic-simpleadl/s5-0.pddl", generators.miconic
        ),
        *(Instance(f"blocks-{n}", Kind.GROWTH, _BLOCKS, generators.blocks, n) for n in (6, 25, 50)),
    )
}


@dataclass(frozen=True)
class Files:
    """What a planner is given."""

    domain: Path
    samples: list[Path]
    problems: list[Path]


def unseen(instance: Instance, sample: Problem, seed: int, count: int) -> list[Problem]:
    """Problems that differ from the sample and each other, and whose goals do not yet hold.

    A larger count gives the same problems, and more after them.
    """
    random = Random(f"{instance.name} {seed}")
    problems: list[Problem] = []
    seen = {(sample.init, frozenset(sample.goal))}
    while len(problems) < count:
        problem = instance.generate(sample, random)
        goal = frozenset(problem.goal)
        if (problem.init, goal) not in seen and not goal <= problem.init:
            seen.add((problem.init, goal))
            # The order in which a goal is written must be no hint.
            problems.append(replace(problem, goal=tuple(random.sample(sorted(goal), len(goal)))))
    return problems


def write(instance: Instance, ipc: Path, folder: Path, seed: int, count: int) -> Files:
    """Write domain.pddl, sample.pddl and the problems 000.pddl onwards."""
    source = ipc / instance.source
    if not source.is_file():
        raise InputError(f"{source} is missing: give --ipc a copy of aibasel/downward-benchmarks")
    text = source.read_text()
    if instance.blocks:
        names = tuple(f"b{number}" for number in range(instance.blocks))
        resized = replace(parse(text), objects=names)
        text = instance.generate(resized, Random(instance.name)).text("sample")
    files = Files(
        folder / "domain.pddl",
        [folder / "sample.pddl"],
        [folder / f"{number:03}.pddl" for number in range(count)],
    )
    folder.mkdir(parents=True, exist_ok=True)
    files.domain.write_text(source.with_name("domain.pddl").read_text())
    files.samples[0].write_text(text)
    problems = unseen(instance, parse(text), seed, count)
    for path, problem in zip(files.problems, problems, strict=True):
        path.write_text(problem.text(f"{instance.name}-{path.stem}"))
    return files


def example(name: str) -> Files:
    """A bundled example, with the problems that come with it."""
    folder = ROOT / "examples" / name
    samples, problems = folder.glob("sample*.pddl"), folder.glob("problems/*.pddl")
    return Files(folder / "domain.pddl", sorted(samples), sorted(problems))


def trivial(folder: Path) -> Files:
    """Write a problem of one step, whose time is a planner's fixed cost."""
    domain, problem = folder / "domain.pddl", folder / "dark.pddl"
    folder.mkdir(parents=True, exist_ok=True)
    domain.write_text(_TRIVIAL_DOMAIN)
    problem.write_text(_TRIVIAL_PROBLEM)
    return Files(domain, [problem], [problem])
