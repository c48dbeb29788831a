"""Loading and checking exact costs and durations."""

from caseplan.model.workspace import Workspace
from caseplan.numbers.amounts import INSTANT, Amounts, amount_at
from caseplan.parts import Assembly

TYPE_CHECKING = False
if TYPE_CHECKING:
    from caseplan.pack import Pack


def load_amounts(parts: Assembly, pack: "Pack") -> Amounts:
    a = Amounts()
    a.text = bytes(pack.read(b"AMNT"))
    a.costs = pack.read_words(b"PAYS")
    a.durations = pack.read_words(b"TIME")
    a.results = pack.read_words(b"EXCT", True)
    a.solution = parts.solution
    a.given = {}
    a.doubt = str(pack.read(b"DOUB"), "utf-8")
    editables = pack.read_words(b"EDIT")[0] - 1 if pack.size(b"EDIT", True) else 0
    if not _in_range(parts.w, a, parts.w.fluents + editables):
        raise pack.damaged("its costs or durations are inconsistent")
    return a


def _in_range(w: Workspace, amounts: Amounts, fluents: int) -> bool:
    if w.wide and len(amounts.costs) != w.actions:
        return False
    if len(amounts.costs) not in (0, w.actions) or len(amounts.durations) not in (0, w.actions):
        return False
    for table in (amounts.costs, amounts.durations, amounts.results):
        last = -1
        for at in table:
            if at == last:
                continue
            last = at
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
