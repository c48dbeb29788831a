"""Finding the action that a step names. Planning itself never has to."""

from caseplan.compat import array
from caseplan.model.names import refuse, split
from caseplan.model.spelling import Names
from caseplan.model.workspace import arity

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def find_actions(n: Names, step: "Any") -> range:
    """The ground actions of this name: one, several for a disjunction, or none."""
    w = n.w
    parts = split(n, step)
    first_object = w.sizes.first_object
    try:
        schema = n.words.index(parts[0], 0, w.sizes.first_predicate)
        objects = [n.words.index(part, first_object) - first_object for part in parts[1:]]
    except ValueError:
        return refuse(n, step, "step")
    if len(objects) != arity(w.symbols, schema):
        return refuse(n, step, "step")
    first, start, last, end = w.schemas[2 * schema : 2 * schema + 4]
    if not objects:
        return range(first, last)
    row = bytes(array("BH"[w.sizes.objects > 256], objects))
    size = len(row)
    at = w.arguments.find(row, start, end)
    while at > 0 and (at - start) % size:
        at = w.arguments.find(row, at + 1, end)
    if at < 0:
        return refuse(n, step, "step")
    stop = at + size
    while stop < end and w.arguments[stop : stop + size] == row:
        stop += size
    return range(first + (at - start) // size, first + (stop - start) // size)
