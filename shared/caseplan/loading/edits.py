"""Loading and checking the editable facts and numbers."""

from caseplan.compat import array, const
from caseplan.field.edits import ABOVE, GATE, RATE, SHUT, WEIGHTS, Edits, differences, fault
from caseplan.loading.rows import rows
from caseplan.numbers.state import BIAS, stored
from caseplan.parts import Assembly

TYPE_CHECKING = False
if TYPE_CHECKING:
    from caseplan.pack import Pack

_ANY = const(0x10000)


def load_edits(a: Assembly, pack: "Pack") -> Edits:
    """The updates that the pack has saved are pending."""
    w = a.w
    e = Edits()
    e.w = w
    e.parts = a
    e.pack = pack
    e.names = a.names
    e.links = pack.read_words(b"EDIT")
    e.values = pack.read_words(b"EDEF")
    e.keys = bytes(pack.read(b"EKEY"))
    e.gates = pack.read_words(b"GATE")
    e.gate_count = len(e.gates)
    count = e.links[0] - 1 if e.links else 0
    e.span = 2 if len(e.values) == 2 * count else 4
    try:
        text = bytes(pack.read(b"EFRM")).split(b"\n")
        lines = [[str(word, "utf-8") for word in line.split()] for line in text]
        e.symbols = a.names.editable = lines[0] + lines[1]
        e.predicates = len(lines[0])
        e.formulas = [[int(part) for part in line] for line in lines[3:]]
        scale = int(lines[2][0])
        sound = 0 < scale < BIAS and _editables(e, count) and rows(e.links, count, _ANY)
    except (ValueError, IndexError):
        sound = scale = 0
    if not (sound and _links(e, count) and pack.size(b"EVAL", True) in (0, 2 * len(e.values))):
        raise pack.damaged("its editable facts are inconsistent")
    e.scale = scale
    saved = e.pending = differences(e, pack.read_words(b"EVAL")) if b"EVAL" in pack.tags else {}
    if any(fault(e, index, saved) for index in saved):
        raise pack.damaged("its saved updates are out of range")
    return e


def _editables(e: Edits, count: int) -> bool:
    w = e.w
    size = 1 + (w.sizes.objects > 255)
    stride = e.stride = len(e.keys) // (count or 1)
    if (
        not stride
        or stride % size
        or len(e.keys) != stride * count
        or len(e.values) != e.span * count
    ):
        return False
    keys = array("BH"[size - 1], e.keys)
    stride //= size
    return (
        all(
            keys[i] <= w.sizes.objects if i % stride else keys[i] < len(e.symbols)
            for i in range(len(keys))
        )
        and (e.span > 2 or all(0 <= stored(e.values, 2 * i) < BIAS for i in range(count)))
        and all(gate & ~SHUT < w.actions for gate in e.gates)
        and all(
            len(f) >= WEIGHTS and GATE <= f[0] & ~ABOVE <= RATE and f[1] > 0 for f in e.formulas
        )
    )


def _links(e: Edits, count: int) -> bool:
    w, links, formulas = e.w, e.links, e.formulas
    n = e.parts.numbers
    sums, rates = n.sums[0] - 1 if n else 0, n.rates[0] - 1 if n and n.reprice else 0
    entries = (
        len(e.gates),
        w.weighted // 2 - 1 if w.wide else w.weighted,
        sums,
        sums,
        rates,
    )  # of each kind
    for index in range(count):
        at, end = links[index], links[index + 1]
        while at < end:
            if links[at] >= len(formulas):
                return False
            formula = formulas[links[at]]
            stop = at + 2 + len(formula) - WEIGHTS
            if stop > end or links[at + 1] >= entries[formula[0] & ~ABOVE]:
                return False
            for i in range(at + 2, stop):
                if links[i] >= count:
                    return False
            at = stop
    return True
