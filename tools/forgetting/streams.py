"""Empty packs, and long streams of problems whose mix drifts."""

import json
import subprocess
import sys
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from random import Random

from caseplan import Planner
from caseplan.pack import PLANNING
from caseplan.saving import write
from caseplan_host import packs
from caseplan_host.packs.records import Settings
from caseplan_host.terminal import note
from tools.bench import suite
from tools.bench.problem import Problem, parse


def _towers(problem: Problem) -> float:
    return len(problem.facts("ontable"))


def _deepest_pile(problem: Problem) -> float:
    below = problem.mapping("on")
    pallets = []
    for thing in below:
        while thing in below:
            thing = below[thing]
        pallets.append(thing)
    return sum(count**2 for count in Counter(pallets).values())


def _images(problem: Problem) -> float:
    return sum(atom[0] == "communicated_image_data" for atom in problem.goal)


def _image_directions(problem: Problem) -> float:
    directions = problem.those("direction")
    return sum(directions.index(atom[1]) for atom in problem.goal if atom[0] == "have_image")


@dataclass(frozen=True)
class Subject:
    cases: str
    """The value of `train --cases`."""
    trait: Callable[[Problem], float] | None = None
    """Rises and then falls along a drifting stream."""


SUBJECTS = {
    "blocks-12": Subject("lifted", _towers),
    "depot-p03": Subject("lifted", _deepest_pile),
    # With variables, a kilobyte or two hold all that there is to learn in the rest.
    "satellite": Subject("ground", _image_directions),
    "rovers": Subject("ground", _images),
    "logistics": Subject("ground"),
}


@dataclass(frozen=True)
class Workshop:
    """Makes packs and streams in `folder`, unless they are there already."""

    ipc: Path
    folder: Path
    seed: int

    def files(self, name: str) -> suite.Files:
        """The domain and the samples."""
        return suite.write(suite.SUITE[name], self.ipc, self.folder / name, 0, 0)

    def trained(self, name: str) -> Path:
        """The pack that `caseplan train` makes."""
        pack = self.folder / f"{name}.cpk"
        if not pack.exists():
            note(f"{name}: training")
            files = self.files(name)
            command = [sys.executable, "-m", "caseplan_host", "train", files.domain, *files.samples]
            command += ["--cases", SUBJECTS[name].cases, "-o", pack]
            subprocess.run(command, check=True, capture_output=True)
        return pack

    def settings(self, name: str) -> Settings:
        """Those of the trained pack."""
        return Settings.of(Planner(str(self.trained(name))).parts.store)

    def emptied(self, name: str, settings: Settings) -> Path:
        """A copy of the trained pack, with an empty store. It replaces the last copy."""
        planner, path = Planner(str(self.trained(name))), self.folder / "learning.cpk"
        sections = packs.empty_store(planner.parts.w.facts, planner.parts.strategy.kind, settings)
        write(str(path), PLANNING, sections, planner.pack)
        return path

    def stream(self, name: str, count: int, drifting: bool) -> Path:
        """A file of different problems, each a line of JSON with its state and its goal."""
        path = self.folder / f"{name}-{self.seed}-{count}{'-drifting' * drifting}.jsonl"
        if path.exists():
            return path
        constant = packs.load(self.trained(name)).task.constant
        instance, trait = suite.SUITE[name], SUBJECTS[name].trait
        sample = parse((self.ipc / instance.source).read_text())
        problems = suite.unseen(instance, sample, self.seed, count)
        if drifting:
            assert trait
            random = Random(self.seed)
            problems.sort(key=lambda problem: trait(problem) + random.gauss(0, 0.5))
            problems = problems[::2] + problems[1::2][::-1]
        lines = []
        for problem in problems:
            state = [" ".join(atom) for atom in sorted(problem.init) if atom[0] not in constant]
            lines.append(json.dumps([state, [" ".join(atom) for atom in problem.goal]]) + "\n")
        path.write_text("".join(lines))
        return path
