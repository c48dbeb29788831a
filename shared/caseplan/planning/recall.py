"""Planning from whole-plan cases, as the planning paper has it."""

from caseplan.compat import const
from caseplan.planning.adapt import Adapter
from caseplan.planning.task import EXHAUSTED, FOUND, FULL, GAP, RUNNING, copy, missing

TYPE_CHECKING = False
if TYPE_CHECKING:
    from caseplan.planning.nearest import Nearest
    from caseplan.planning.search import Search
    from caseplan.planning.task import Task

_EXPANSIONS = const(60)  # for one gap; past that, searching afresh is likelier to pay


class Recall(Adapter):
    """Retrieves the nearest case, and searches the way to it, through its gaps and on from it."""

    def __init__(self, task: "Task", search: "Search", nearest: "Nearest") -> None:
        super().__init__(task, search)
        self.nearest = nearest
        self.at = 0  # in the script
        self.first = -1  # where the case's own steps begin in the plan

    def start(self) -> None:
        """Begin on the task's problem."""
        self.nearest.start()
        self.phase = Recall._retrieve

    def _retrieve(self) -> int:
        nearest = self.nearest
        if not nearest.step():
            return RUNNING
        if self.learner:
            self.learner.looked_up(nearest.record if nearest.length else -1)
        self.at = 0
        self.first = -1
        self.phase = Recall._open
        return RUNNING if nearest.length else EXHAUSTED

    def _open(self) -> int:
        task = self.task
        script = self.nearest.script
        end = self.nearest.length
        while self.at < end and script[self.at] == GAP:
            self.at += 1
        # The last gap is for the goals that the case does not bring.
        copy(self.condition, task.goal, task.width)
        self.open_gap(script, self.at, end)
        task.fuel -= 30 * (end - self.at)
        if not missing(self.condition, task.state, task.width):
            return self._follow()
        self.search.start(self.condition, _EXPANSIONS)
        self.phase = Recall._refill
        return RUNNING

    def _refill(self) -> int:
        status = self.search.step()
        return self._follow() if status == FOUND else status

    def _follow(self) -> int:
        script = self.nearest.script
        end = self.nearest.length
        if self.at == end:
            return FOUND
        if self.first < 0:
            self.first = self.task.length
        stop = self.follow(script, self.at, end)
        if stop < 0:
            return FULL
        if stop == self.at:
            return EXHAUSTED  # the step is to be avoided
        if self.learner and stop == end - 1:
            self.learner.closed(self.first, 0)
        self.at = stop
        self.phase = Recall._open
        return RUNNING
