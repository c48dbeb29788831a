"""Training from Python. Each function imports what is slow to load only when it runs."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from caseplan_host.errors import InputError, listening
from caseplan_host.sizes import parse_size
from caseplan_host.terminal import note, say

if TYPE_CHECKING:
    from unified_planning.environment import Environment
    from unified_planning.model import Problem

File = str | os.PathLike[str]
Item = TypeVar("Item")

_KINDS = {"auto": None, "whole": 0, "ground": 1, "lifted": 2}


@dataclass(frozen=True)
class Training:
    """What came of `train`."""

    path: Path
    report: str
    """What `caseplan train` prints, with its warnings."""
    passed: bool
    """Whether every test problem was solved."""
    warnings: tuple[str, ...] = ()
    """Each was also issued as an `InputWarning`."""


def train(
    model: "File | Problem",
    samples: "File | Problem | Iterable[File | Problem]" = (),
    *,
    output: File,
    budget: int | str = "4KB",
    coverage: float | str = "0.63",
    policy: str = "injury",
    sensed: str | Iterable[str] = (),
    board: str | None = None,
    reserve: int | str | None = None,
    tests: File | Iterable[File] = (),
    seed: int = 0,
    cases: str = "auto",
    empty: bool = False,
    start_from: File | Iterable[File] = (),
    editable: str | Iterable[str] = (),
    spares: Mapping[str, int] | None = None,
    verbose: bool = False,
    timed: str | Iterable[str] = (),
    sequential: bool = False,
) -> Training:
    """Train a pack, as `caseplan train` does with the options of the same names.

    `model` is a PDDL domain file, and `samples` are problem files. Or it is a unified-planning
    `Problem`, which is the first sample, and `samples` are more of them. `start_from` is `--from`.
    """
    from caseplan.pack import PLANNING
    from caseplan_host.board import load_board
    from caseplan_host.carrying.merging import Merger
    from caseplan_host.outputs import check_pack
    from caseplan_host.packs.budget import parse_coverage
    from caseplan_host.training.report import train_pack
    from caseplan_host.training.selection import Options

    if reserve is not None and board is None:
        raise InputError("--reserve needs --board, to say whose heap")
    if cases not in _KINDS:
        raise InputError(f"cases must be one of {', '.join(_KINDS)}, not {cases!r}")
    donors = [Path(each) for each in _several(start_from)]
    check_pack(Path(output), PLANNING, *donors)
    merger = Merger(donors)
    options = Options(
        budget=parse_size(str(budget)),
        coverage=parse_coverage(str(coverage)),
        policy=policy,
        seed=seed,
        board=None if board is None else load_board(board),
        kind=_KINDS[cases],
        inherited_kind=merger.kind,
        largest_job=merger.largest_job,
        inherit=merger.merge if donors else None,
        empty=empty,
        reserve=None if reserve is None else parse_size(str(reserve)),
        editable=_several(editable),
        spares=spares,
        timed=_several(timed),
        sequential=sequential,
    )
    domain, *problems = _sources([model, *_several(samples)])
    lines: list[str] = []

    def tell(line: str) -> None:
        lines.append(line)
        if verbose:
            say(line)

    warned: list[str] = []

    def record(warning: str) -> None:
        if warning not in warned:
            warned.append(warning)
            lines.append(f"warning: {warning}")

    progress = note if verbose else lambda _: None
    files = [Path(each) for each in _several(tests)]
    with listening(record):
        passed = train_pack(
            domain, problems, Path(output), options, _several(sensed), files, tell, progress
        )
    for line in merger.lines():
        tell(line)
    return Training(Path(output), "\n".join(lines), passed, tuple(warned))


def register_engine(environment: "Environment | None" = None) -> None:
    """Make `OneshotPlanner(name="caseplan")` work in unified-planning."""
    try:
        from unified_planning.environment import get_environment
    except ImportError as error:
        raise InputError('this needs: pip install "caseplan[unified-planning]"') from error

    factory = get_environment(environment).factory
    if "caseplan" not in factory.engines:
        factory.add_engine("caseplan", "caseplan_host.unified.engine", "CaseplanEngine")


def _several(given: Item | Iterable[Item]) -> list[Item]:
    if isinstance(given, str) or not isinstance(given, Iterable):
        return [given]  # pyright: ignore[reportReturnType]
    return list(given)


def _sources(given: list[Any]) -> list[Any]:
    files = [isinstance(each, str | os.PathLike) for each in given]
    if all(files):
        return [Path(each) for each in given]
    if files[0] or find_spec("unified_planning") is None:
        raise InputError("give a domain file and problem files, or unified-planning Problems")
    from caseplan_host.unified.writing import write_samples

    return write_samples(given)
