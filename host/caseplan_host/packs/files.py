"""Making and opening planning packs."""

import json
import os
import zlib
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import astuple, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from caseplan import Planner
from caseplan.cases.layout import GOAL_STEPS
from caseplan.model.strategy import JOBS_ONLY, WORK_UNIT
from caseplan.pack import PLANNING, VERSION, Pack
from caseplan.planner import LEAST_ARENA
from caseplan.saving import write
from caseplan_host import grounding, pddl
from caseplan_host.errors import InputError
from caseplan_host.packs import records
from caseplan_host.packs.numbers import spell_bound, spell_number
from caseplan_host.packs.solve import Scene
from caseplan_host.packs.tables import pack_words
from caseplan_host.task import SPARE, Literal, Problem, Task

KINDS = ("whole plans", "per goal, ground", "per goal, with variables")
"""What a pack's cases beside its jobs can be, in the order of the pack's numbers."""

MOST_WORK = 65535 * WORK_UNIT
_MOST_HOST_BYTES = 256 * 1024 * 1024


@dataclass(frozen=True)
class Strategy:
    """The sections PLAN and EFRT. The core's class of the same name explains the fields."""

    kind: int = JOBS_ONLY
    stride: int = GOAL_STEPS
    search_agenda: int = 0
    search_gaps: int = 0
    gaps: int = 1
    lookahead: int = 1
    most_steps: int = 1024
    arena_words: int = 32768
    rival: int = MOST_WORK
    effort: int = 0
    passes: int = 0

    def section(self) -> dict[bytes, bytes]:
        *settings, rival, effort, passes = astuple(self)
        settings = [settings[0], 0, settings[1], 0, 0, *settings[2:]]
        efforts = [-(-min(work, MOST_WORK) // WORK_UNIT) for work in (rival, effort)]
        return {b"PLAN": pack_words(settings), b"EFRT": pack_words([*efforts, passes])}


def empty_store(facts: int, kind: int, settings: records.Settings) -> dict[bytes, bytes]:
    """The sections of a case store that has learned nothing, for states of `facts` bits."""
    stride = 1 + (1 if kind == JOBS_ONLY else facts // 16 + 1)
    return records.sections(settings) | {b"PROB": bytes(2 * (3 + settings.probes * stride))}


def host_section(
    domain: pddl.Source, samples: Sequence[pddl.Source], task: Task
) -> dict[bytes, bytes]:
    """What a board never loads: the sources, and what problems and steps are checked against."""
    contents: dict[str, object] = {
        "sources": [[Path(source.name).name, source.text] for source in (domain, *samples)],
        "sensed": sorted(task.sensed),
        "signature": grounding.signature(task).to_json(),
    }
    spares = Counter(kind for name, kind in task.declared.items() if name.startswith(SPARE))
    contents |= {"spares": spares} if spares else {}
    return {b"HOST": zlib.compress(json.dumps(contents).encode(), 9), b"NEED": _needs(task)}


def _needs(task: Task) -> bytes:
    # For `check()`: the constant atoms that each schema needs, and then those that are true.
    needs = [(schema, *atom) for schema, atoms in task.relations.items() for atom in atoms]
    lines = [
        (f":{schema}", name, *(f"?{term + 1}" if isinstance(term, int) else term for term in terms))
        for schema, name, terms in needs
    ]
    names = {name for _, name, _ in needs}
    lines += sorted(fact for fact in task.constant_facts if fact[0] in names)
    return "".join(" ".join(line) + "\n" for line in lines).encode()


def save(path: Path, sections: dict[bytes, bytes]) -> None:
    """Write a planning pack, atomically."""
    write(os.fspath(path), PLANNING, sections, version=VERSION)


def seal(path: Path) -> None:
    """Check a pack's tables and cases, and mark the file so that a board need not."""
    pack = Planner(os.fspath(path)).pack
    write(pack.path, PLANNING, {b"seal": bytes(4)}, pack)  # its tag sorts last
    before = zlib.crc32(path.read_bytes()[:-8])
    write(pack.path, PLANNING, {b"seal": before.to_bytes(4, "little")}, pack)


def spell(literals: Iterable[Literal]) -> list[str]:
    """Literals as `Planner.plan` takes them."""
    return [" ".join(atom if true else ("not", *atom)) for atom, true in literals]


def spell_goal(problem: Problem, alternative: int) -> list[str]:
    """One alternative of a problem's goal as `Planner.plan` takes it."""
    bounds = problem.bounds[alternative] if problem.bounds else ()
    return spell(problem.goals[alternative]) + [spell_bound(bound) for bound in bounds]


def spell_state(problem: Problem) -> list[str]:
    """A problem's state as `Planner.plan` takes it."""
    values = [f"{' '.join(atom)} = {spell_number(value)}" for atom, value in problem.values]
    return [" ".join(atom) for atom in problem.state] + values


def spell_events(problem: Problem) -> list[tuple[str, str]]:
    """A problem's events as `Planner.plan` takes them."""
    return [(spell_number(time), spell([(atom, true)])[0]) for time, atom, true in problem.events]


def spell_scene(problem: Problem) -> dict[str, Any]:
    """A problem's map and its new objects, as `Scene` takes them."""
    scene: dict[str, Any] = {"bind": problem.bound} if problem.bound else {}
    if problem.edits is not None:
        scene["update"] = {
            " ".join(atom): value if isinstance(value, bool) else spell_number(value)
            for atom, value in problem.edits
        }
    return scene


class PlanningPack:
    """A pack, with the PDDL that it was made from."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.pack = Pack(os.fspath(path), PLANNING)
        try:
            text = zlib.decompressobj().decompress(self.pack.read(b"HOST"), _MOST_HOST_BYTES)
            contents = json.loads(text)
            self.domain, *self.samples = (pddl.Source(*pair) for pair in contents["sources"])
            self.sensed: list[str] = list(contents["sensed"])
            self.signature = grounding.Signature.from_json(contents["signature"])
            self.editable = sorted({atom[0] for atom in self.signature.editable})
            self.spares = {kind: int(n) for kind, n in contents.get("spares", {}).items()}
        except (zlib.error, ValueError, LookupError, TypeError, AttributeError) as error:
            raise self.pack.damaged("its PDDL cannot be read") from error

    @cached_property
    def task(self) -> Task:
        """The task, compiled again."""
        known = self.signature
        options = self.sensed, self.editable, self.spares, known.fluents, known.timed
        return grounding.compile_task(self.domain, self.samples, *options, known.sequential)

    def read_problem(self, path: Path) -> Problem:
        """Read a problem file, and check it against what this pack was compiled for."""
        problem = grounding.read_problem(pddl.read_source(path), self.signature)
        try:
            if problem.values or problem.edits or problem.bound or problem.events:
                with Scene(self._reader, spell_scene(problem)):
                    for alternative in range(len(problem.goals)):
                        asked = spell_state(problem), spell_goal(problem, alternative)
                        self._reader.start(*asked, events=spell_events(problem))
        except ValueError as error:  # a number that the pack's tables cannot hold
            raise InputError(f"{path}: {error}") from error
        return problem

    @cached_property
    def _reader(self) -> Planner:
        return Planner(os.fspath(self.path), cases=False, arena=LEAST_ARENA)

    def sample(self) -> tuple[list[str], list[str]]:
        """The state and goal of the first sample that has one, as `Planner.plan` takes them."""
        problems = [grounding.read_problem(source, self.signature) for source in self.samples]
        problem = next((problem for problem in problems if problem.goals), problems[0])
        return spell_state(problem), spell_goal(problem, 0) if problem.goals else []


def load(path: Path | str) -> PlanningPack:
    """Open a planning pack."""
    return PlanningPack(Path(path))
