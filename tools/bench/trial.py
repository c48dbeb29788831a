"""Everything that is measured on one instance."""

import json
import shutil
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from functools import partial
from pathlib import Path

from caseplan_host import packs
from tools.bench import peers, product, suite
from tools.bench.attempt import Attempt, typical
from tools.bench.suite import Files, Kind
from tools.bench.validator import Validator

PARTS = ("compare", "pyperplan", "learning", "heap", "growth", "store")

# The runs of a trial. The first three also name packs. Only the two defaults improve their plans.
CASES = "caseplan"
BIG_STORE = "big-store"
LEARNING = "learning"
NO_CASES = "no-cases"
DEFAULT = "default"
DEFAULT_NO_CASES = "default-no-cases"
LAMA = "lama-first"
LAMA_SAMPLE = "lama-first-sample"
PYPERPLAN = "pyperplan"

BUDGET_KB = {CASES: 4, BIG_STORE: 40, LEARNING: 4}
HEAP_KB = 192
SAMPLE_CAP = 60
"""Seconds for lama-first on the competition's own problem, which it must solve."""
STORE_INSTANCES = ("blocks-12", "logistics", "depot-p03")
"""Those that are tried with the big store too."""


@dataclass(frozen=True)
class Settings:
    parts: Collection[str]
    reuse: Collection[str]
    ipc: Path
    work: Path
    seed: int
    problems: int
    runs: int
    pyperplan_cap: float
    lama_cap: float


@dataclass
class Trial:
    name: str
    kind: Kind
    settings: Settings
    files: Files
    training: dict[str, dict[str, float]] = field(default_factory=dict)
    """For each pack: the CPU seconds that it took, its cases, and their bytes."""
    runs: dict[str, list[Attempt]] = field(default_factory=dict)
    heap_kb: int | None = None
    """The least heap on 32 bits."""
    reused: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, name: str, settings: Settings) -> "Trial":
        """Lay out the problems of an instance."""
        if name == suite.TRIVIAL:
            return cls(name, Kind.TRIVIAL, settings, suite.trivial(settings.work / name))
        instance = suite.SUITE[name]
        folder = settings.work / name / f"seed-{settings.seed}"
        files = suite.write(instance, settings.ipc, folder, settings.seed, settings.problems)
        return cls(name, instance.kind, settings, files)

    def train(self) -> None:
        for label, wanted in (
            (CASES, any(map(self._has, ("compare", "heap", "growth", "store")))),
            (BIG_STORE, self._has("store")),
            (LEARNING, self._has("learning")),
        ):
            if wanted:
                with self._noting_refusal(f"training for {label}"):
                    self._train(label)

    def time(self) -> None:
        """Give every planner the same problems, and the same number of runs of each."""
        compared = self._has("compare") or self._has("growth")
        if compared or self._has("store"):
            self._ours(CASES, CASES, effort=0)
        if compared:
            self._ours(NO_CASES, CASES, effort=0, cases=False)
        if self._has("compare"):
            self._ours(DEFAULT, CASES, effort=1)
            self._ours(DEFAULT_NO_CASES, CASES, effort=1, cases=False)
        if self._has("store"):
            self._ours(BIG_STORE, BIG_STORE, effort=0)
        if self._has("learning") and LEARNING in self.training:
            if NO_CASES not in self.runs:
                self._ours(NO_CASES, LEARNING, effort=0, cases=False)
            pack = Path(shutil.copy(self.pack(LEARNING), self.pack("learned")))
            with self._noting_refusal(LEARNING):
                self.runs[LEARNING] = product.plan(pack, self.files.problems, HEAP_KB, "--learn")
        if compared:
            self._peer(LAMA, peers.lama_first, self.files.problems, self.settings.lama_cap)
        if self._has("compare"):
            self._peer(LAMA_SAMPLE, peers.lama_first, self.files.samples, SAMPLE_CAP)
        if self._has("pyperplan"):
            self._peer(PYPERPLAN, peers.pyperplan, self.files.problems, self.settings.pyperplan_cap)

    def check(self, micropython32: Path | None) -> "Trial":
        """Validate every plan and find the least heap. Neither is timed."""
        self._validate()
        for label in {LAMA, LAMA_SAMPLE, PYPERPLAN} & self.runs.keys() - set(self.reused):
            self._saved(label).write_text(json.dumps([asdict(a) for a in self.runs[label]]))
        if micropython32 and self._has("heap") and CASES in self.training:
            with self._noting_refusal("least heap"):
                self.heap_kb = product.least_heap(
                    self.pack(CASES), self.files.problems, HEAP_KB, micropython32
                )
        return self

    def pack(self, label: str) -> Path:
        return self.settings.work / self.name / f"{label}.cpk"

    def _has(self, part: str) -> bool:
        return part in self.settings.parts and part in parts_of(self.name)

    def _train(self, label: str) -> None:
        pack = self.pack(label)
        record = pack.with_suffix(".json")
        if "packs" in self.settings.reuse and pack.exists() and record.exists():
            self.reused.append(pack.name)
        else:
            pack.parent.mkdir(parents=True, exist_ok=True)
            record.unlink(missing_ok=True)
            budget = BUDGET_KB[label]
            seconds = product.train(self.files, pack, budget, *["--empty"] * (label == LEARNING))
            record.write_text(json.dumps({"seconds": seconds, **product.inspect(pack)}))
        self.training[label] = json.loads(record.read_text())

    def _ours(self, label: str, trained: str, effort: int, cases: bool = True) -> None:
        if trained in self.training:
            pack = packs.load(self.pack(trained))
            self._each(label, self.files.problems, lambda p: product.cold(pack, p, effort, cases))

    def _each(self, label: str, problems: list[Path], run: Callable[[Path], Attempt]) -> None:
        self.runs[label] = [typical(partial(run, path), self.settings.runs) for path in problems]

    def _peer(
        self,
        label: str,
        planner: Callable[[Path, Path, float], Attempt],
        problems: list[Path],
        cap: float,
    ) -> None:
        saved = self._saved(label)
        if "peers" in self.settings.reuse and saved.exists():
            attempts = [Attempt(**fields) for fields in json.loads(saved.read_text())]
            if len(attempts) >= len(problems):
                self.runs[label] = attempts[: len(problems)]
                self.reused.append(label)
                return
        self._each(label, problems, lambda problem: planner(self.files.domain, problem, cap))

    def _saved(self, label: str) -> Path:
        return self.files.domain.with_name(f"{label}-{self.settings.runs}.json")

    def _validate(self) -> None:
        attempts = [a for run in self.runs.values() for a in run if a.solved and a.valid is None]
        if not attempts:
            return
        validator = Validator(self.files.domain, self.files.samples[0])
        costs: dict[tuple[str, ...], int | None] = {}
        for attempt in attempts:
            key = (attempt.problem, *attempt.plan)
            if key not in costs:
                problem = self.files.domain.with_name(attempt.problem)
                costs[key] = validator.cost(problem, attempt.plan)
            attempt.cost, attempt.valid = costs[key], costs[key] is not None

    @contextmanager
    def _noting_refusal(self, what: str) -> Iterator[None]:
        try:
            yield
        except product.Refused as refusal:
            if (error := f"{what}: {refusal}") not in self.errors:
                self.errors.append(error)


def parts_of(name: str) -> set[str]:
    """The parts of the benchmark in which an instance appears."""
    if name == suite.TRIVIAL:
        return {"compare", "pyperplan"}
    kind = suite.SUITE[name].kind
    parts = {"growth"} if kind is Kind.GROWTH else {"compare"}
    if kind is Kind.DECOMPOSABLE:
        parts |= {"pyperplan", "learning", "heap"}
    if name == "blocks-12":
        parts.add("growth")
    if name in STORE_INSTANCES:
        parts.add("store")
    return parts
