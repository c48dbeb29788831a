"""A task's tables, ready to be loaded with any strategy and store, and tried on problems."""

from array import array
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

from caseplan import Planner
from caseplan.memory.store import HAS_JOBS, OPTIONS
from caseplan.model.strategy import (
    BRANCH_AND_BOUND,
    GROUND_GOALS,
    JOBS_ONLY,
    LIFTED_GOALS,
    MERGING,
    ROUTES,
    TOURS,
)
from caseplan_host import packs
from caseplan_host.board import fit
from caseplan_host.errors import InputError
from caseplan_host.packs import records
from caseplan_host.packs.budget import choose_limits
from caseplan_host.packs.files import Strategy
from caseplan_host.packs.layer_tables import layer_sections
from caseplan_host.packs.route_tables import route_sections, without_maps
from caseplan_host.packs.tables import Layout
from caseplan_host.packs.tour_tables import tour_sections
from caseplan_host.task import Problem, Task
from caseplan_host.training.arena import Room
from caseplan_host.training.evaluation import ONE_PROBLEM, Evaluator, Outcome

if TYPE_CHECKING:
    from caseplan_host.board import Board

Sections = dict[bytes, bytes]

# Work allowed, in the core's units. A domain of more than the usual size gets more.
ONE_SAMPLE = 20_000_000
ONE_COMPARISON = 8_000_000
_USUAL_OPERATORS = 500
_MOST_SCALE = 6

ROOMY = records.Settings(budget=32 * 1024, min_case=16 + 64 // 8, max_case=2048)


@dataclass(frozen=True)
class Options:
    """What the user asks of training."""

    budget: int = 4096
    coverage: Fraction = Fraction(63, 100)
    policy: str = "injury"
    seed: int = 0
    board: "Board | None" = None
    kind: int | None = None
    """The kind of case, or None to find out which serves."""
    empty: bool = False
    """Choose everything as usual, but leave the store empty."""
    reserve: int | None = None
    """The heap of `board` to leave for the user's program."""
    inherit: Callable[[Planner], Sections] | None = None
    """Given a planner with the trained store, returns one that has other packs' cases too."""
    inherited_kind: int | None = None
    """Theirs. It stands in for `kind`, as far as the task allows."""
    largest_job: int = 0
    """Among theirs, in bytes."""
    editable: Sequence[str] = ()
    spares: Mapping[str, int] | None = None
    """How many of each type."""
    timed: Sequence[str] = ()
    sequential: bool = False


class Candidates:
    """`scratch` is a folder for trial packs."""

    def __init__(self, task: Task, options: Options, scratch: Path) -> None:
        self.task = task
        self.options = options
        self.paths = (scratch / f"{number}.cpk" for number in count())
        self.layout = Layout(task)
        self.tables = {False: self.layout.sections(False)}
        # Refuse a hopeless budget, or a board that is too small, before any time is spent.
        limits = choose_limits(options.budget, options.coverage, options.policy, [ROOMY.min_case])
        empty = self.empty = records.Settings(options.budget, *limits)
        lean = Strategy(most_steps=256)
        reserve = fit.USUAL_RESERVE if options.reserve is None else options.reserve
        self.room = Room(task, options.board, reserve)
        self.routes = route_sections(self.layout) if options.kind != JOBS_ONLY else {}
        self.crowded_out: list[str] = []
        """The methods that suit the task, and that the board has no room for."""
        self._left_out = ()
        if not self.fits(replace(lean, passes=ROUTES * bool(self.routes)), empty):
            self._left_out = (b"SHRT",)  # search is slower to find a shortage, and may give up
        self.most_arena = self.room.most_arena(self.load(lean, empty).planner)
        if self.layout.liftable:
            try:  # the index of constant atoms may be too large for a pack, or for the board
                self.tables[True] = self.layout.sections(True)
                self.room.most_arena(self.taught(replace(lean, kind=LIFTED_GOALS), empty))
            except InputError:
                if options.kind == LIFTED_GOALS:
                    raise
                self.tables.pop(True, None)
        liftable = True in self.tables
        self.per_goal = LIFTED_GOALS if liftable else GROUND_GOALS
        if options.kind is None and options.inherited_kind is not None:
            self.options = replace(options, kind=min(options.inherited_kind, self.per_goal))
        if options.kind == LIFTED_GOALS and not liftable:
            raise InputError(
                "cases cannot have variables here: that takes a domain with no conditional"
                " effects, and at most 256 objects, 62 actions and 128 actions and predicates"
            )
        self.layers = layer_sections(self.layout)
        self.tours = tour_sections(self.layout) if options.kind in (None, JOBS_ONLY) else {}
        self.scale = min(max(1, len(self.layout.operators.all) / _USUAL_OPERATORS), _MOST_SCALE)
        simple = len(self.layout.operators.all) == len(task.actions) and not task.fluents
        self.merging = MERGING * simple
        """The bit of that pass, if it suits the task."""

    @property
    def one_problem(self) -> int:
        """The work that a training problem may take."""
        return int(ONE_PROBLEM * self.scale)

    def sections(self, strategy: Strategy, store: Sections | records.Settings) -> Sections:
        """Those of a pack. Settings in place of a store give an empty one."""
        if isinstance(store, records.Settings):
            store = packs.empty_store(self.layout.operators.facts, strategy.kind, store)
        lifted = strategy.kind == LIFTED_GOALS
        tables = self.tables[lifted]
        if strategy.passes & ROUTES:
            tables = (self._lifted_for_routes if lifted else tables) | self.routes
        if strategy.passes & BRANCH_AND_BOUND:
            tables = tables | self.layers
        if strategy.passes & TOURS:
            tables = tables | self.tours
        kept = {tag: table for tag, table in tables.items() if tag not in self._left_out}
        return kept | strategy.section() | store

    @cached_property
    def _lifted_for_routes(self) -> Sections:
        return Layout(without_maps(self.task)).sections(True)

    def load(
        self,
        strategy: Strategy,
        store: Sections | records.Settings = ROOMY,
        learn: bool = False,
        cases: bool = True,
        jobs: bool = False,
    ) -> Evaluator:
        """A planner for such a pack."""
        path = next(self.paths)
        packs.save(path, self.sections(strategy, store))
        return Evaluator(path, learn, cases, jobs)

    def taught(
        self, strategy: Strategy, store: Sections | records.Settings, learn: bool = False
    ) -> Planner:
        """One that is as large as the pack's will be once it holds jobs, as every pack does."""
        sections = self.sections(strategy, store)
        memo = array("H", sections[b"MEMO"])
        memo[OPTIONS] |= HAS_JOBS << 8
        return self.load(strategy, sections | {b"MEMO": memo.tobytes()}, learn).planner

    def fits(
        self, strategy: Strategy, store: Sections | records.Settings, learn: bool = False
    ) -> bool:
        """Whether the board has room for such a pack."""
        return not self.room.board or self.room.holds(self.taught(strategy, store, learn))

    def run(
        self,
        planner: Evaluator,
        problems: Sequence[Problem],
        work: float = ONE_COMPARISON,
        effort: float = 0,
    ) -> list[Outcome]:
        """The outcomes of as many of the problems as the work allows, and of at least a few."""
        outcomes: list[Outcome] = []
        for problem in problems:
            outcomes.append(planner.attempt(problem, self.one_problem, effort))
            work -= outcomes[-1].work / self.scale
            if work < 0 and len(outcomes) >= 4:
                break
        return outcomes
