"""What a planner is made of. assembly.py puts it together."""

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
    from caseplan.model.amounts import Amounts


class Assembly(Frame):
    """A planner's parts."""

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
    amounts: "Amounts | None"
    amendments: "list[Callable[[Any], None]]"  # each adds what it knows to a `Result`


class Code(Frame):
    """What makes each optional part, or None if this pack does without it."""

    fluents: int
    explorer: "Any"
    rules: "Any"
    finder: "Any"  # the kernel for `Tidy.finder`, not the `Finder` of cycle.py
    polishers: "dict[int, Any]"  # by their digit in a recipe
    novelty: "Any"
    chain: "Any"
    way: "Any"
    recall: "Any"
    cases: "Any"
    exhaust: "Any"
    vary: "Any"
    learner: "Any"
    writer: "Any"
    # These three have sections of their own, and each a file that loads them. Called once the other
    # tables have been checked, they read theirs. The last two return what makes their parts.
    extras: "Any"
    routes: "Any"
    field: "Any"
