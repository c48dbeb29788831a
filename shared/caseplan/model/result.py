"""The answer that a program gets."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any


class Result:
    """What came of a problem."""

    dropped: "Sequence[Any]" = ()  # the wishes that the plan leaves out
    given_up: "Sequence[Any]" = ()  # those of them that are not proved to be out of reach
    durations: "Sequence[float]" = ()  # of each step, if the domain has durative actions
    starts: "Sequence[float]" = ()  # when each begins, likewise
    exact: "Any" = None  # the cost, the durations and a schedule's starts, as ratios
    recalled: "str | None" = None  # the job that the plan began from, as `inspect` names it
    optimal = False  # whether it is proved that no plan is cheaper
    reason = ""  # why "no_plan_found" is not "unsolvable"

    def __init__(self) -> None:
        self.status = "out_of_time"  # docs/api.md lists the others
        self.steps: list[tuple[str, ...]] = []
        self.cost: float = 0
        self.unreachable: list[Any] = []  # the goals that cannot be reached even alone
        self.expansions = 0

    def __repr__(self) -> str:
        return "<Result %s, %d steps, cost %s>" % (self.status, len(self.steps), self.cost)
