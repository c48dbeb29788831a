"""How much memory a pack's search and its plans get."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from caseplan import Planner
from caseplan.model.strategy import NOVELTY, ROUTES, TOURS
from caseplan_host.board import fit
from caseplan_host.board.heap import LEAST_ARENA
from caseplan_host.board.tailoring import mixes
from caseplan_host.packs.files import Strategy
from caseplan_host.task import Task
from caseplan_host.training.evaluation import Outcome

if TYPE_CHECKING:
    from caseplan_host.board import Board

_SMALL = 6 * 1024
_WITH_NOVELTY = 8 * 1024
_PLAIN = 10 * 1024  # past this, the code of the novelty search is a better use of the bytes
_USUAL = 16 * 1024
_AMPLE = 24 * 1024  # for the novelty search
_ONE_PIECE = 32 * 1024  # the largest buffer that every board has room for
_LARGE = 64 * 1024
_SMALL_BOARD = 72 * 1024  # for tables and arena together
_LARGE_TABLES = 100 * 1024
_PATH = 256  # the pack's own takes heap, and may be longer than a trial pack's
_HARDER = 3  # how many times more than any problem of training took
_WIDER = 1.1
_UNKNOWN_STEPS = 768  # for a plan, if training could not find one to measure


@dataclass(frozen=True)
class Room:
    """The memory that training may use: a board's, less `reserve`, or that of any small board."""

    task: Task
    board: "Board | None"
    reserve: int

    def most_arena(self, planner: Planner) -> int:
        """The most bytes that the arena of `planner` could have. Refuses if that is too few."""
        if not self.board:
            tables = sum(size for _, size in planner.pack.sections.values())
            if tables > _LARGE_TABLES:
                return _LARGE
            return min(max(_SMALL, _SMALL_BOARD - tables), _ONE_PIECE) & ~1
        if not self.holds(planner):
            raise fit.refusal(self.board, self.reserve, planner, self.task)
        room = fit.room_for_arena(self.board, self.reserve, planner)
        return min(max(room - _PATH, LEAST_ARENA), room, _LARGE) & ~15

    def holds(self, planner: Planner) -> bool:
        """Whether `planner` leaves room for an arena."""
        return not self.board or bool(fit.room_for_arena(self.board, self.reserve, planner))

    def trimmed(self, strategy: Strategy, planner: Planner) -> Strategy:
        """With an arena that fits beside the finished `planner`, whose profile moves its need."""
        if not self.board:
            return strategy
        over = mixes(planner, self.board)[-1].need.least + _PATH + self.reserve - self.board.heap
        return replace(strategy, arena_words=strategy.arena_words - max(0, over + 1) // 2)

    def size(
        self,
        strategy: Strategy,
        load: Callable[[Strategy, bool], Planner],
        needed: Sequence[Outcome],
        others: Sequence[Outcome],
        layered: bool,
    ) -> Strategy:
        """Size the arena for the `needed` outcomes, and within reason for the `others`.

        `load(strategy, learn)` gives the finished pack. Room to learn is left if it can be spared.
        """
        relied_on, peak = (2 * max(o.arena_words for o in each) for each in (needed, others))
        # The layers of all problems are about as wide, and a beam makes do if they are not.
        harder = _WIDER if layered else _HARDER
        wanted = (
            max(
                LEAST_ARENA if strategy.passes & ROUTES else _SMALL,
                min(_HARDER * peak, _USUAL),
                int(harder * relied_on),
            )
            + 1023
            & ~1023
        )
        longest = max(outcome.length for outcome in (*needed, *others))
        longest *= 2 if strategy.passes & TOURS else 4 if strategy.passes & ROUTES else 6
        strategy = replace(strategy, most_steps=min(max(256, longest), 8192))
        failed = any(outcome.cost is None for outcome in needed)
        hard = wanted > _PLAIN or any(outcome.cost is None for outcome in others)
        if failed or (hard and not (layered or strategy.passes & (ROUTES | TOURS))):
            novel = _with_novelty(strategy, needed)
            if self.holds(load(novel, False)):
                strategy, wanted = novel, 2 * novel.arena_words
                relied_on = min(relied_on, wanted)
        arena = min(wanted, self.most_arena(load(strategy, False)))
        if self.board and self.holds(learner := load(strategy, True)):
            beside_learning = self.most_arena(learner)
            arena = min(arena, beside_learning) if beside_learning >= relied_on else arena
        return replace(strategy, arena_words=arena // 2)


def _with_novelty(strategy: Strategy, needed: Sequence[Outcome]) -> Strategy:
    # That search gains little from a large arena, so one that was filled in vain does not count.
    solved = [2 * outcome.arena_words for outcome in needed if outcome.cost is not None]
    relied_on, failed = max(solved, default=0), len(solved) < len(needed)
    least = _AMPLE if failed else _WITH_NOVELTY
    wanted = max(least, min(_HARDER * relied_on, _AMPLE), relied_on) + 1023 & ~1023
    return replace(
        strategy,
        passes=strategy.passes | NOVELTY,
        arena_words=wanted // 2,
        most_steps=max(strategy.most_steps, _UNKNOWN_STEPS * failed),
    )
