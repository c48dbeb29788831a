"""Planning one goal at a time: from a case, else from a gap and an achiever, else by search."""

from caseplan.compat import const, micropython, ptr8, ptr16, words
from caseplan.planning.adapt import Adapter
from caseplan.planning.agenda import Agenda
from caseplan.planning.mutex import contradictory
from caseplan.planning.tables import GOAL_STEPS
from caseplan.planning.task import (
    AVOIDED,
    EXHAUSTED,
    FOUND,
    FULL,
    GAP,
    IMPOSSIBLE,
    RUNNING,
    copy,
    fill,
    include,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from array import array

    from caseplan.planning.match import Matcher
    from caseplan.planning.search import Search
    from caseplan.planning.task import Task

_PLAIN_TRIES = const(2)  # after these, a fact is searched for together with those before it
_MOST_TRIES = const(4)
_MOST_STONES = const(24)  # in one gap
_EXPANSIONS = const(300)  # for one fact
_GUARDED_EXPANSIONS = const(60)  # fewer: the facts before it may rule it out
_NEXT_FACT = const(300)  # work charged for going on to one without leaving the phase

# What the matcher answers, if it has finished.
_NOTHING = const(1)
_GAPPED = const(2)
_HARMFUL = const(3)
_CLEAN = const(4)


class Chain(Adapter):
    """Works down the goal agenda. While a gap is open, a second agenda holds its condition."""

    def __init__(
        self, task: "Task", search: "Search", matcher: "Matcher | None", gaps: int
    ) -> None:
        super().__init__(task, search)
        self.matcher = matcher
        self.agenda = self.goals = Agenda(task)
        self.target = words(task.width)  # of a search
        self.nothing = words(task.width)
        self.fact = self.tries = 0
        self.careful = False  # whether to keep to actions that leave the earlier goals alone
        self.gaps = gaps
        self.subgoals = Agenda(task)
        self.script = words(GOAL_STEPS)  # the case whose gap is open
        self.resort = words(task.width)  # the state to return to if it comes to nothing
        self.at = self.end = self.goal = self.mark = 0
        self.stone = self.stones = 0  # the stepping stone being looked up; how many more may be
        self.bank = -1  # where in the plan the stones to `fact` began
        self.restarts = 0  # how many more there may be

    def start(self) -> None:
        """Begin on the task's problem."""
        self.bank = -1
        self.agenda = self.goals
        self.goals.order(self.task.goal)
        self.restarts = self.goals.count
        self.phase = Chain._next
        if self.matcher:
            self.matcher.start()

    def _next(self) -> int:
        agenda = self.agenda
        outermost = agenda is self.goals
        fact = agenda.first_unmet(self.nothing if outermost else self.goals.guard)
        if self.bank >= 0 and fact != self.fact:
            if self.learner:
                self.learner.searched(self.bank, self.fact, False)
            self.bank = -1
        self.fact = fact
        if fact < 0:
            return FOUND if outermost else self._resume()
        tries = self.tries = agenda.tries[fact] = agenda.tries[fact] + 1
        self.careful = outermost and tries == _PLAIN_TRIES
        if tries > _PLAIN_TRIES:
            return self._search() if tries <= _MOST_TRIES else self._fail(EXHAUSTED)
        return self._retrieve() if self.matcher else self._miss()

    def _retrieve(self) -> int:
        # Stays here for as long as each fact is a new one, and a case without gaps serves it.
        task = self.task
        matcher = self.matcher
        assert matcher
        learner = self.learner
        agenda = self.agenda
        guard = agenda.guard
        tries = agenda.tries
        outermost = agenda is self.goals
        inherited = self.nothing if outermost else self.goals.guard
        enough = _CLEAN if self.careful else _HARMFUL
        plain = self.tries == 1 and self.bank < 0
        self.phase = Chain._next
        fact = self.fact
        while True:
            verdict = matcher.retrieve(fact, guard, outermost)
            if learner and verdict:
                learner.looked_up(matcher.record(), fact)
            if verdict < enough:
                break
            if not matcher.commit():
                return FULL
            if not plain:
                return RUNNING
            fact = agenda.first_unmet(inherited)
            if fact < 0 or tries[fact]:
                return RUNNING
            tries[fact] = 1
            task.fuel -= _NEXT_FACT
        self.fact = fact
        if not verdict:
            self.phase = Chain._retrieve
            return RUNNING
        if verdict != _GAPPED:
            return self._miss()
        copy(self.script, matcher.script, GOAL_STEPS)
        self._begin(matcher.length(), True)
        return self._resume()

    def _miss(self) -> int:
        # No case fits. Make one up: a gap, then the achiever that is nearest to applying.
        if self.careful:
            return self._search()
        task = self.task
        if self.agenda is self.subgoals and self.stones:
            if not self.search.screened and contradictory(task):
                return self._search()  # which begins by proving it
            fill(self.target, 0, task.width)
            include(self.target, self.fact)
            copy(task.trial, task.state, task.width)
            self.search.relaxed.begin(self.target, 0)
            self.search.relaxed.work = 0
            self.stone = self.fact
            self.phase = Chain._next_stone
            return RUNNING
        operator = self._achiever(self.fact) if self.gaps and self.agenda is self.goals else -1
        if operator < 0:
            return self._search()
        self.script[0] = task.action_of(operator)
        self._begin(1, False)
        fill(self.condition, 0, task.width)
        task.regress(self.condition, operator)
        return self._descend()

    def _next_stone(self) -> int:
        # No case reaches a fact of the gap's condition from here. Go back along the relaxed plan
        # for it, to a fact that some case does reach.
        relaxed = self.search.relaxed
        if not relaxed.explore():
            return RUNNING
        if not relaxed.reaches(self.stone):
            return self._search()
        self.search.expansions += self.stone == self.fact
        self.stone = relaxed.hardest_need(self.stone)
        if self.stone < 0:
            return self._search()
        self.phase = Chain._try_stone
        return RUNNING

    def _try_stone(self) -> int:
        matcher = self.matcher
        assert matcher
        verdict = matcher.retrieve(self.stone, self.agenda.guard, False)
        if not verdict:
            return RUNNING
        if verdict == _NOTHING:
            self.phase = Chain._next_stone
            return RUNNING
        if self.learner:
            self.learner.looked_up(matcher.record(), self.stone)
        if self.bank < 0:
            self.bank = self.task.length
        self.stones -= 1
        self.agenda.tries[self.fact] -= 1
        self.phase = Chain._next
        return RUNNING if matcher.commit() else FULL

    def _begin(self, length: int, retrieved: bool) -> None:
        task = self.task
        self.at = 0
        self.end = length
        self.goal = self.fact
        self.mark = task.length
        self.stones = _MOST_STONES if self.matcher else 0
        copy(self.resort, task.state, task.width)
        if self.learner:
            self.learner.opened(retrieved)

    def _descend(self) -> int:
        self.agenda = self.subgoals
        self.subgoals.order(self.condition)
        self.phase = Chain._next
        return RUNNING

    def _resume(self) -> int:
        # Follow the script up to its next gap, or to its end.
        script = self.script
        at = self.follow(script, self.at, self.end)
        if at < 0:
            return FULL
        if at == self.end:
            self.agenda = self.goals
            if self.learner:
                self.learner.closed(self.mark, self.goal)
            return RUNNING
        if script[at] != GAP and at == self.at and self.agenda is self.subgoals:
            return self._fail(EXHAUSTED)
        self.at = at + (script[at] == GAP)
        fill(self.condition, 0, self.task.width)
        include(self.condition, self.goal)
        self.open_gap(script, self.at, self.end)
        return self._descend()

    def _search(self) -> int:
        width = self.task.width
        allowed = _EXPANSIONS
        if self.tries > _PLAIN_TRIES:
            copy(self.target, self.agenda.guard, width)
        else:
            fill(self.target, 0, width)
        if self.careful or (self.tries > _PLAIN_TRIES and self.agenda is self.subgoals):
            allowed = _GUARDED_EXPANSIONS
        include(self.target, self.fact)
        self.search.start(self.target, allowed, self.goals.guard if self.careful else None)
        self.phase = Chain._searching
        return RUNNING

    def _searching(self) -> int:
        first = self.task.length
        status = self.search.step()
        if not status or status == IMPOSSIBLE:
            return status
        careful = self.careful
        self.careful = False
        if status != FOUND:
            return self._miss() if careful else self._fail(status)
        if self.learner:
            self.learner.searched(first, self.fact, careful or self.tries > _PLAIN_TRIES)
        self.phase = Chain._next
        return RUNNING

    def _fail(self, status: int) -> int:
        if self.agenda is self.subgoals:
            # The gap could not be refilled. Take the case back, and search for its goal.
            self._rewind(self.mark, self.resort)
            self.agenda = self.goals
            self.fact = self.goal
            self.tries = 1
            return self._search()
        # At a dead end, the earlier goals used up something that this one needs. Let it go first.
        self.restarts -= 1
        if status == FULL or self.tries > _PLAIN_TRIES or self.restarts <= 0:
            return status
        if not self.goals.promote(self.fact):
            return status
        self._rewind(0, self.task.initial)
        self.phase = Chain._next
        return RUNNING

    def _rewind(self, length: int, state: "array[int]") -> None:
        task = self.task
        task.length = length
        copy(task.state, state, task.width)
        self.bank = -1
        if self.learner:
            self.learner.rewind(length)

    @micropython.viper
    def _achiever(self, goal: int) -> int:
        # The cheapest operator that adds `goal`, or -1. A precondition that it lacks counts as one
        # more action.
        task = self.task
        makers = ptr16(task.makers)
        pre = ptr16(task.pre)
        needs = ptr8(task.needs)
        state = ptr16(task.state)
        best = -1
        weighted = int(task.weighted)
        mean = int(task.mean_cost)
        least = 0x3FFFFFFF
        for i in range(makers[goal], makers[goal + 1]):
            operator = makers[i]
            cost = ptr16(task.costs)[operator] if weighted else 0
            for j in range(pre[operator], pre[operator + 1]):
                if not state[pre[j] >> 4] >> (pre[j] & 15) & 1:
                    cost += mean
            if cost < least and needs[operator] != int(AVOIDED):
                least = cost
                best = operator
        task.fuel = int(task.fuel) - 10 * (makers[goal + 1] - makers[goal])
        return best
