"""What a planner is made of. loading/ puts it together."""

from caseplan.cycle import Cycle
from caseplan.frame import Frame
from caseplan.memory.store import Store
from caseplan.model.solution import Solution
from caseplan.model.spelling import Names
from caseplan.model.strategy import Strategy
from caseplan.model.workspace import Workspace
from caseplan.search.best_first import Search

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from caseplan.cases.layout import Cases
    from caseplan.improve.local_search import LocalSearch
    from caseplan.numbers.amounts import Amounts
    from caseplan.numbers.state import Numbers
    from caseplan.routes.local_search import RouteSearch
    from caseplan.schedule.reporting import Timing
    from caseplan.schedule.windows import Windows


class Assembly(Frame):
    """A planner's parts."""

    learning: int
    w: Workspace
    strategy: Strategy
    names: Names
    store: Store
    search: Search
    solution: Solution
    cycle: Cycle
    cases: "Cases | None"
    save: "Callable[[], bool] | None"
    wishes: "Callable[[Any, Any], Any] | None"  # if the problem has any: see field/wishes.py
    spares: "Callable[[Any, Any, Any], str] | None"  # binds and releases: see field/spares.py
    update: "Callable[[Any, Any], Any] | None"  # see field/edits.py
    closed_by: "Callable[[int], str] | None"  # the edit that bars an action
    numbers: "Numbers | None"
    routes: "RouteSearch | None"
    amounts: "Amounts | None"
    local_search: "LocalSearch | None"
    timing: "Timing | None"
    windows: "Windows | None"
    begin_events: "Callable[[Any], int] | None"  # see schedule/reporting.py
    last_for: "Callable[[Any], None] | None"  # see schedule/ranges.py
    amendments: "list[Callable[[Any], None]]"  # each adds what it knows to a `Result`
