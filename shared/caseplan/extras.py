"""Adding to a planner what a pack of format 2 has: exact costs, durations and numbers.

Like assembly.py, this is unloaded once it has run, so nothing that stays may be defined here.
"""

from caseplan.compat import const
from caseplan.model.amounts import INSTANT, Amounts
from caseplan.model.loading_numbers import load_numbers
from caseplan.model.workspace import Workspace

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from caseplan.pack import Pack
    from caseplan.parts import Assembly

_MOST_FLUENTS = const(2048)


def import_extras(pack: "Pack") -> "tuple[int, Callable[[Assembly, Any], Amounts]]":
    """Import the code. Returns the number of fluents, and what loads the rest.

    That is given `rows` of checking.py, which only checks.py may import if it is to be unloaded.
    """
    from caseplan.model.amounts import amount_at, with_amounts

    fluents = 0
    heed_numbers = heed_readings = heed_resources = heed_prices = heed_exact_values = None
    if pack.size(b"WTCH", True):
        from caseplan.model.numbers import heed_numbers
        from caseplan.model.readings import heed_readings
        from caseplan.search.resources import heed_resources

        if pack.size(b"PRIC"):
            from caseplan.model.prices import heed_prices
        if pack.size(b"PAYS") or pack.size(b"TIME"):
            from caseplan.model.exact import heed_exact_values
        fluents = pack.read_words(b"WTCH")[0] - 1
        if not 0 < fluents <= _MOST_FLUENTS:
            raise pack.damaged("its numbers are inconsistent")

    def add_extras(a: "Assembly", rows: "Any") -> Amounts:
        amounts = with_amounts(pack, a.solution, a.amendments)
        editables = pack.read_words(b"EDIT")[0] - 1 if pack.size(b"EDIT", True) else 0
        if not _amounts(a.w, amounts, fluents + editables, amount_at):
            raise pack.damaged("its costs or durations are inconsistent")
        if heed_numbers and heed_readings and heed_resources:
            readings = load_numbers(a.w, a.names, pack, rows)
            heed_numbers(readings.n)
            heed_readings(readings, amounts)
            heed_resources(a.search)
            if heed_prices:
                heed_prices(readings.n)
            if heed_exact_values:
                heed_exact_values(readings.n, amounts)
        return amounts

    return fluents, add_extras


def _amounts(w: Workspace, amounts: Amounts, fluents: int, amount_at: "Any") -> bool:
    if w.wide and len(amounts.costs) != w.actions:
        return False
    if len(amounts.costs) not in (0, w.actions) or len(amounts.durations) not in (0, w.actions):
        return False
    for table in (amounts.costs, amounts.durations, amounts.results):
        for at in table:
            try:
                parts = (
                    [1, 0]
                    if at == INSTANT and table is not amounts.costs
                    else amount_at(amounts, at)
                )
            except ValueError:
                return False
            if len(parts) & 1 or not parts or parts[0] < 1:
                return False
            if not all(
                0 <= fluent < fluents for fluent in (parts[i] for i in range(2, len(parts), 2))
            ):
                return False
    return True
