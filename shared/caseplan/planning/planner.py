"""The planner that a program talks to."""

import sys

from caseplan.compat import collect, const, ticks_diff, ticks_us
from caseplan.memory.store import Store
from caseplan.pack import PLANNING, Pack
from caseplan.planning.names import Names
from caseplan.planning.polish import Polisher
from caseplan.planning.search import Search
from caseplan.planning.tables import WHOLE_PLANS, Strategy
from caseplan.planning.task import AVOIDED, FOUND, FULL, IMPOSSIBLE, Task, copy, holds

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from typing import Any

    from caseplan.planning.retain import Learner

    Facts = Iterable[str | int]

SLICE = const(5000)  # the work that one step() does by default
_LEAST_WORK = const(1000)  # enough to get past the bookkeeping
_FEW_EXPANSIONS = const(100)
_NO_LIMIT = const(0x1000000)
LEAST_ARENA = const(2048)
MOST_ARENA = const(131070)


class Result:
    """What came of a problem."""

    def __init__(self, status: str, expansions: int) -> None:
        self.status = status  # "solved", "unsolvable", "out_of_memory" or "out_of_time"
        self.steps: list[tuple[str, ...]] = []
        self.cost = 0
        self.unreachable: list[Any] = []  # the goals that cannot be reached even alone
        self.expansions = expansions

    def __repr__(self) -> str:
        return "<Result %s, %d steps, cost %d>" % (self.status, len(self.steps), self.cost)


class Planner:
    """Plans in one domain. All memory but the names in and out is allocated here."""

    def __init__(
        self, path: str, learn: bool = False, cases: bool = True, arena: "int | None" = None
    ) -> None:
        """Load the pack at `path`.

        With `learn`, the planner retains what it solves, in memory until `save()`. Without
        `cases` it only searches. `arena` overrides the bytes that search may use, and a large one
        allows longer plans too.
        """
        if learn and not cases:
            raise ValueError("a planner without cases cannot learn")
        if arena is not None and not LEAST_ARENA <= arena <= MOST_ARENA:
            raise ValueError("the arena must be %d to %d bytes" % (LEAST_ARENA, MOST_ARENA))
        pack = self.pack = Pack(str(path), PLANNING)
        strategy = self.strategy = Strategy(pack)
        # The large buffers come first, while the free heap is in one piece. Collecting between
        # the stages lets each fill the holes that the last one left.
        collect()
        task = self.task = Task(
            pack,
            max(strategy.most_steps, (arena or 0) // 32),
            (arena or 0) // 2 or strategy.arena_words,
        )
        store = self.store = Store(pack)
        collect()
        self.names = Names(task, pack)
        _validate(pack, task, strategy, store, self.names)
        search = self.search = Search(task)
        self.polisher = Polisher(task, search.relaxed.supporter, search.relaxed.queue)

        # Only the code that this pack's cases need is imported.
        self.adapter = retriever = None
        if cases and strategy.kind == WHOLE_PLANS:
            from caseplan.planning.nearest import Nearest
            from caseplan.planning.recall import Recall

            retriever = Nearest(task, store, strategy.reach)
            self.adapter = Recall(task, search, retriever)
        elif cases or strategy.search_agenda:
            from caseplan.planning.chain import Chain

            if cases:
                from caseplan.planning.match import Matcher

                retriever = Matcher(task, store, pack, strategy.stride)
            self.adapter = Chain(
                task, search, retriever, strategy.gaps if cases else strategy.search_gaps
            )
        self.adapted_polish = strategy.polish if cases else strategy.search_polish
        self.learner: Learner | None = None
        if learn and self.adapter:
            from caseplan.planning import retain

            self.learner = self.adapter.learner = retain.Learner(self, retriever)

        self.phase: Callable[[Planner], None] | None = None
        self.status = self.goals = None
        self.never: list[Any] = []  # goals that no state of this pack holds
        self.problem = 0  # changes whenever one is started

    def plan(
        self,
        state: "Facts",
        goal: "Facts",
        avoid: "Iterable[Any]" = (),
        timeout_ms: "int | None" = None,
    ) -> Result:
        """Find a plan from `state` to `goal` that takes none of the steps in `avoid`."""
        self.start(state, goal, avoid)
        return self.finish(timeout_ms)

    def start(self, state: "Facts", goal: "Facts", avoid: "Iterable[Any]" = ()) -> None:
        """Begin on a problem, in place of any other. Call `step()` until it is true."""
        task = self.task
        self._read(state, goal)
        for step in avoid:
            self.names.avoid(step)
        self.status = "out_of_time"
        self.search.screened = False
        self.search.lookahead = self.strategy.lookahead
        self.search.expansions = task.length = 0
        copy(task.state, task.initial, task.width)
        if self.learner:
            self.learner.begin()
        if self.never:
            self._search()  # only to find the other unreachable goals
            self.phase = Planner._screening
        elif task.reached(task.initial):
            self.status = "solved"
        elif self.adapter:
            self.adapter.start()
            self.phase = Planner._adapting
        else:
            self._search()

    def step(self, work: int = SLICE) -> bool:
        """Do about `work` units of planning, allocating nothing. True once it is finished."""
        task = self.task
        task.fuel = max(_LEAST_WORK, min(work, _NO_LIMIT))
        while self.phase and task.fuel > 0:
            self.phase(self)
        return not self.phase

    def finish(self, timeout_ms: "int | None" = None) -> Result:
        """Step until there is an answer, or for `timeout_ms`, and return the result."""
        then = ticks_us()
        spent = 0
        while not self.step(_NO_LIMIT if timeout_ms is None else SLICE):
            if timeout_ms is not None:
                now = ticks_us()
                spent += ticks_diff(now, then)
                then = now
                if spent // 1000 >= timeout_ms:
                    self.hurry()
                    break
        return self.result()

    def hurry(self) -> None:
        """If a plan has been found and is being polished, take it as it is."""
        if self.phase is Planner._polishing:
            self.polisher.stop()
            self._polishing()

    def result(self) -> Result:
        """The answer to the problem last started: "out_of_time" if there is none yet."""
        if not self.status:
            raise ValueError("no problem has been started")
        task = self.task
        result = Result(self.status, self.search.expansions)
        if self.status == "solved":
            result.steps = self.names.steps(task.plan, 0, task.length)
            result.cost = task.cost(task.plan, task.length)
        elif self.status == "unsolvable" and not self.search.screened:
            result.unreachable = [goal for goal in self.goals or () if self._unreachable(goal)]
        return result

    def fact(self, name: str) -> int:
        """An id to pass in place of `name`, which saves reading it each time."""
        return self.names.fact(name)

    def holds(self, steps: "Iterable[Any]", state: "Facts", goal: "Facts") -> bool:
        """Whether `steps` still lead from `state` to `goal`. It ends any problem in progress."""
        task = self.task
        names = self.names
        self._read(state, goal)
        # The rest of the last plan is known by its numbers, which saves looking names up.
        steps = list(steps)
        done = 0
        first = task.length - len(steps)
        if first >= 0 and names.steps(task.plan, first, task.length) == steps:
            done = task.run(task.initial, task.plan, first, task.length) - first
        for step in steps[done:]:
            for action in names.actions(step):
                names.term[0] = action
                if task.run(task.initial, names.term, 0, 1):
                    break
            else:
                return False
        return not self.never and task.reached(task.initial)

    def save(self) -> bool:
        """Write what has been learned to the pack, atomically. False if there was nothing."""
        return bool(self.learner and self.learner.save())

    def _read(self, state: "Facts", goal: "Facts") -> None:
        if self.phase and self.status != "solved":
            self.task.length = 0  # it may be half polished
        self.phase = self.status = None
        self.problem = self.problem + 1 & 0xFFFFFF
        if isinstance(state, str) or isinstance(goal, str):
            raise ValueError("the state and the goal are each a list of facts, not one string")
        if self.task.barred:
            self.task.allow(AVOIDED)
        self.names.read_state(state if isinstance(state, list) else tuple(state), self.task.initial)
        self.goals = tuple(goal)
        self.never = self.names.read_goal(self.goals)

    def _unreachable(self, goal: "Any") -> bool:
        if goal in self.never:
            return True
        relaxed = self.search.relaxed
        fact = self.names.resolve(goal)
        if fact is None or fact >= 0:
            return fact is not None and not relaxed.reaches(fact)
        twin = self.names.twin(-1 - fact)
        if twin >= 0:
            return not relaxed.reaches(twin)
        return bool(holds(self.task.initial, -1 - fact)) and relaxed.deleter(-1 - fact) < 0

    def _screening(self) -> None:
        if self.search.relaxed.explore():
            self._finish("unsolvable")

    def _adapting(self) -> None:
        assert self.adapter
        if self.learner and not self.learner.probes.mark():
            return  # left by an abandoned problem, and `save` would need the retriever for it
        task = self.task
        status = self.adapter.step()
        if status == FOUND and task.negatives and not task.reached(task.state):
            # Cases know nothing of a negative goal whose fact has no negation.
            self.search.start(task.goal, _FEW_EXPANSIONS)
            self.phase = Planner._completing
        else:
            self._adapted(status)

    def _completing(self) -> None:
        self._adapted(self.search.step())

    def _adapted(self, status: int) -> None:
        if status == FOUND:
            self._polish(self.adapted_polish, True)
        elif status == IMPOSSIBLE:
            self._finish("unsolvable")
        elif status:
            self._search()

    def _search(self) -> None:
        # From the start and for the whole goal: this search alone can prove "unsolvable".
        task = self.task
        task.length = 0
        copy(task.state, task.initial, task.width)
        self.search.start(task.goal, _NO_LIMIT)
        self.phase = Planner._searching

    def _searching(self) -> None:
        status = self.search.step()
        if status == FOUND:
            self._polish(self.strategy.search_polish, False)
        elif status == FULL and self.search.lookahead == self.strategy.lookahead:
            # The other kind of search goes astray on other problems.
            self.search.lookahead = not self.strategy.lookahead
            self._search()
        elif status:
            self._finish("out_of_memory" if status == FULL else "unsolvable")

    def _polish(self, recipe: int, adapted: bool) -> None:
        if self.learner:
            self.learner.found(adapted)
        self.polisher.start(recipe)
        self.phase = Planner._polishing

    def _polishing(self) -> None:
        if not self.polisher.step():
            return
        task = self.task
        copy(task.state, task.initial, task.width)
        task.fuel -= 20 * task.length
        if task.run(task.state, task.plan, 0, task.length) < task.length or not task.reached(
            task.state
        ):
            self.phase = self.status = None
            raise self.pack.damaged("a plan made from its tables failed its replay")
        self._finish("solved")
        if self.learner:
            self.phase = Planner._learning

    def _learning(self) -> None:
        assert self.learner
        if self.learner.step():
            self.phase = None

    def _finish(self, status: str) -> None:
        self.status = status
        self.phase = None


def _validate(pack: Pack, task: Task, strategy: Strategy, store: Store, names: Names) -> None:
    # The checks run once, so their code does not stay in the heap.
    from caseplan.planning.validate import validate

    validate(pack, task, strategy, store, names)
    del validate, sys.modules["caseplan.planning.validate"]
    delattr(sys.modules["caseplan.planning"], "validate")
    collect()
