"""Running the core on training problems, and comparing the outcomes by counted work."""

import weakref
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial, reduce
from itertools import count
from math import exp, log, sqrt
from pathlib import Path
from statistics import geometric_mean
from typing import Any, TypeVar

from caseplan import Planner
from caseplan.pack import Pack
from caseplan_host.packs import spell, spell_events, spell_goal, spell_state
from caseplan_host.packs.pricing import decode
from caseplan_host.packs.records import Record, records
from caseplan_host.task import Atom, Problem
from caseplan_host.terminal import as_pddl
from caseplan_host.training.server import server

Key = TypeVar("Key", bound=Hashable)

ONE_PROBLEM = 2_000_000
"""The work that a training problem may take."""

_WORK_PER_NAME = 100  # reading a fact in, or a step out
_COST_WEIGHT = 2.5  # a first plan that is 1% cheaper is worth 2.5% more work
_UNSOLVED = 10  # times the cost of the other's plan
_FAILURE = 20 * ONE_PROBLEM  # what a failure counts as, however soon it came


@dataclass(frozen=True)
class Outcome:
    """What one problem took. A plan's cost is in the pack's units, and None if there was none."""

    work: int
    cost: int | None
    length: int = 0
    expansions: int = 0
    arena_words: int = 0
    gains: Sequence[tuple[int, int]] = ()
    """For each time that a pass made the plan cheaper: the effort so far, and the cost before."""
    refusal: str = ""
    """If search has ended without a plan, and not for lack of memory or work: why."""
    steps: Sequence[Atom] = ()
    proof_words: int | None = None
    """If the plan is proved to be the cheapest: the arena that the proof took."""

    def cost_after(self, effort: int) -> int:
        """What the plan cost when the passes had done this much work."""
        return next((before for spent, before in self.gains if spent > effort), self.cost or 0)


class Evaluator:
    """A planner for the pack at `path`, as `Session` makes one."""

    _numbers = count()
    _closed: "list[tuple[bool, int]]" = []  # noqa: RUF012

    def __init__(
        self,
        path: Path,
        learn: bool = False,
        cases: bool = True,
        jobs: bool = False,
        arena: int | None = None,
        bound: Sequence[tuple[str, str]] = (),
        counted: bool = False,
    ) -> None:
        self.path = path
        self._options = (str(path.absolute()), learn, cases, jobs, arena, bound)
        self._counted, self._remembers = counted, learn or counted
        self._known: dict[object, Outcome] = {}

    @cached_property
    def in_own_arena(self) -> "Evaluator":
        """The same, with the arena that its pack has."""
        _, learn, cases, jobs, _, bound = self._options
        return Evaluator(self.path, learn, cases, jobs, None, bound)

    @cached_property
    def planner(self) -> Planner:
        """The same planner in this process, as it is when it has just been loaded."""
        path, learn, cases, _, arena, _ = self._options
        return Planner(path, learn, cases, arena)

    @cached_property
    def _call(self) -> Callable[..., Any]:
        while self._closed:
            counted, number = self._closed.pop()
            server(counted)(number, "close")
        call = partial(server(self._counted), number := next(self._numbers))
        call("open", *self._options)
        weakref.finalize(self, self._closed.append, (self._counted, number))
        return call

    def attempt(
        self, problem: Problem, most_work: int, effort: float = 0, patient: bool = False
    ) -> Outcome:
        """Plan for a problem's first alternative, and give up if `most_work` finds no plan.

        If `patient`, it only pauses after that work, for `go_on`.
        """
        if not problem.goals:
            return Outcome(1, None, refusal=_no_way_to(spell(problem.impossible)))
        key = (identity(problem), most_work, effort)
        if self._remembers or patient or key not in self._known:
            state, goal = spell_state(problem), spell_goal(problem, 0)
            asked = state, goal, spell_events(problem), most_work, effort, patient
            self._known[key] = _outcome(self._call("attempt", *asked), len(state + goal))
        return self._known[key]

    def go_on(self, most_work: int) -> tuple[Outcome, bool]:
        """Work on at the last problem. Also says whether the passes have run out of ideas."""
        reply = self._call("go_on", most_work)
        return _outcome(reply, 0), reply["done"]

    def counts(self) -> dict[str, int]:
        """The operations of each kernel since this was last asked, if it is `counted`."""
        return dict(sorted(self._call("counts").items()))

    def store(self) -> dict[bytes, bytes]:
        """The sections of the store, with what has been learned."""
        self._call("save")
        pack = Pack(str(self.path))
        return {tag: bytes(pack.read(tag)) for tag in (b"CASE", b"MEMO", b"PROB")}

    def cases(self) -> list[Record]:
        """Its records."""
        self._call("save")
        return records(Planner(str(self.path), cases=False).parts.store)


def _outcome(reply: dict[str, Any], names: int) -> Outcome:
    steps = list(map(tuple, reply["steps"]))
    work = reply["work"] + _WORK_PER_NAME * (names + len(steps))
    if reply["cost"] is None:
        ended = reply["status"] in ("unsolvable", "no_plan_found")
        refusal = _no_way_to(reply["unreachable"]) if ended else ""
        if ended and reply["reason"].startswith("("):  # which names a step that is late
            refusal = reply["reason"]
        return Outcome(work, None, 0, reply["expansions"], reply["peak"], refusal=refusal)
    return Outcome(
        work,
        decode(reply["cost"]),
        len(steps),
        reply["expansions"],
        reply["peak"],
        [(spent, decode(before)) for spent, before in reply["gains"]],
        steps=steps,
        proof_words=reply["proof"] if reply["optimal"] else None,
    )


def _no_way_to(goals: Sequence[str]) -> str:
    if goals:
        return "nothing leads to " + ", ".join(map(as_pddl, goals))
    return "no sequence of its actions reaches the goal"


def burdens(candidates: Mapping[Key, Sequence[Outcome]]) -> dict[Key, float]:
    """Score ways of solving the same problems: lower is better.

    Work is averaged as square roots, between a mean that one hard problem would decide and a
    median that would ignore it.
    """
    worst = [
        max(outcome.cost or 0 for outcome in outcomes)
        for outcomes in zip(*candidates.values(), strict=False)
    ]

    def burden(outcomes: Sequence[Outcome]) -> float:
        pairs = list(zip(outcomes, worst, strict=False))
        work = sum(sqrt(_FAILURE if o.cost is None else o.work) for o, _ in pairs)
        cost = sum(log(1 + (most if o.cost is None else o.cost)) for o, most in pairs)
        return (work / len(pairs)) ** 2 * exp(_COST_WEIGHT * cost / len(pairs))

    return {key: burden(outcomes) for key, outcomes in candidates.items()}


def best(candidates: Mapping[Key, Sequence[Outcome]]) -> Key:
    """The candidate of least burden; the first, in a tie.

    They meet in pairs, so that one that got through few problems does not cut the others short.
    """

    def better(one: Key, other: Key) -> Key:
        scores = burdens({key: candidates[key] for key in (one, other)})
        return min(scores, key=scores.__getitem__)

    return reduce(better, candidates)


def work_ratio(ours: Sequence[Outcome], theirs: Sequence[Outcome]) -> float:
    """The mean, over the problems that both have tried."""
    return geometric_mean(a.work / b.work for a, b in zip(ours, theirs, strict=False))


def cost_ratio(ours: Sequence[Outcome], theirs: Sequence[Outcome]) -> float:
    """Likewise."""

    def ratio(one: int | None, other: int | None) -> float:
        if one is None or other is None:
            return _UNSOLVED ** ((one is None) - (other is None))
        return (one or 1) / (other or 1)

    return geometric_mean(ratio(a.cost, b.cost) for a, b in zip(ours, theirs, strict=False))


def identity(problem: Problem) -> object:
    """Equal for problems that differ only in their names, or the order of their facts."""
    return (
        frozenset(problem.state),
        frozenset(map(frozenset, problem.goals)),
        problem.values,
        problem.bounds,
        problem.events,
    )
