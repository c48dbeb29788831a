"""Adding to a planner the proof of shortages, spare objects and editable facts.

Like assembly.py, this is unloaded once it has run, so nothing that stays may be defined here.
"""

from array import array

from caseplan.compat import const, room, words
from caseplan.field.edits import ABOVE, GATE, RATE, SHUT, WEIGHTS, Edits
from caseplan.field.shortage import (
    BOUND,
    FLOOR,
    GAIN,
    HEAD,
    LEVELS,
    REFILLS,
    RESOURCE,
    USES,
    Shortage,
)
from caseplan.field.spares import ABSENT, FLUENTS, WORD, Spares
from caseplan.learn.learner import Learner
from caseplan.model.amounts import Amounts
from caseplan.model.numbers import BIAS, Numbers, stored
from caseplan.model.workspace import Workspace
from caseplan.parts import Assembly

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from caseplan.pack import Pack

_ANY = const(0x10000)


def import_field(pack: "Pack") -> "Callable[[Assembly, Any, Any], Callable[[], None]]":
    """Import the code that stays. Returns what reads the tables, once all others are checked.

    That is given `rows` of checking.py, and the amounts. It returns what to call last of all.
    """
    launch_shortage = heed_spares = None
    editable = b"EDIT" in pack.tags
    if pack.size(b"SHRT", True):
        from caseplan.field.shortage import launch_shortage
    if pack.size(b"SPAR", True):
        from caseplan.field.spares import heed_spares
    if editable:
        from caseplan.field.edits import heed_edits  # noqa: F401
        from caseplan.saving import Saver  # noqa: F401

    def read_tables(a: Assembly, rows: "Any", amounts: "Any") -> "Callable[[], None]":
        shortage = None
        if launch_shortage:
            shortage = _load_shortage(a, pack, rows)
            launch_shortage(shortage, a.w)
        if heed_spares:
            a.spares = heed_spares(_load_spares(a, pack, rows))
        edits = editable and _load_edits(a, pack, rows)

        def finish() -> None:
            if shortage:
                ways: Any = a.cycle.finder.ways
                ways.insert(0, (shortage, 0, ()))
            if edits:
                _heed_edits(a, edits, amounts)

        return finish

    return read_tables


def _sums(w: Workspace) -> "array[int]":
    n: Numbers = w.model  # pyright: ignore[reportAssignmentType]
    return n.sums if w.fluents else words(1)


def _rows(table: "array[int]", rows: "Any") -> "list[array[int]]":
    # Empty if it is no table of rows.
    sound = table and table[0] and rows(table, table[0] - 1, _ANY)
    return [table[table[i] : table[i + 1]] for i in range(table[0] - 1 if sound else 0)]


def _load_shortage(a: Assembly, pack: "Pack", rows: "Any") -> Shortage:
    w = a.w
    s = Shortage()
    s.search = a.search
    s.table = pack.read_words(b"SHRT")
    s.sums = _sums(w)
    if w.fluents:
        from caseplan.model.numbers import evaluate

        s.evaluate = evaluate
    s.left = room(w.operators)
    s.first_test = w.sizes.positives + w.sizes.negations
    lists = _rows(s.table, rows)
    s.resources = len(lists) // RESOURCE
    gains = lists[-1] if lists else s.table
    if not (
        len(lists) % RESOURCE == 1
        and all(_resource(s, lists[i : i + RESOURCE]) for i in range(0, len(lists) - 1, RESOURCE))
        and not len(gains) % GAIN
        and all(
            gains[i] < 2 * w.fluents and 0 < stored(gains, i + 1) < BIAS
            for i in range(0, len(gains), GAIN)
        )
    ):
        raise pack.damaged("its resources are inconsistent")
    return s


def _resource(s: Shortage, lists: "list[array[int]]") -> bool:
    w = s.search.w
    head, levels, uses = lists[HEAD], lists[LEVELS], lists[USES]
    return (
        len(head) == FLOOR + 2
        and head[BOUND] <= 2 * w.fluents
        and stored(head, FLOOR) < BIAS
        and not (len(levels) | len(uses)) & 1
        and all(levels[i] < w.facts and levels[i + 1] < 0x4000 for i in range(0, len(levels), 2))
        and all(operator < w.operators for operator in lists[REFILLS])
        and all(
            uses[i] < w.operators and (not head[BOUND] or uses[i + 1] < s.sums[0] - 1)
            for i in range(0, len(uses), 2)
        )
    )


def _load_spares(a: Assembly, pack: "Pack", rows: "Any") -> Spares:
    w, names = a.w, a.names
    s = Spares()
    s.names = names
    s.table = pack.read_words(b"SPAR")
    lists = _rows(s.table, rows)
    if not lists or not all(
        len(row) >= FLUENTS
        and w.sizes.first_object <= row[WORD] < len(names.words)
        and names.words[row[WORD]].startswith("~")
        and row[ABSENT] <= w.sizes.positives
        and all(fluent < w.fluents for fluent in row[FLUENTS:])
        for row in lists
    ):
        raise pack.damaged("its spare objects are inconsistent")
    s.own = [names.words[row[WORD]] for row in lists]
    return s


def _load_edits(a: Assembly, pack: "Pack", rows: "Any") -> Edits:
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
    n: Numbers = w.model  # pyright: ignore[reportAssignmentType]
    sums, rates = _sums(w)[0] - 1, n.rates[0] - 1 if w.fluents and n.reprice else 0
    entries = (len(e.gates), w.weighted and w.operators, sums, sums, rates)  # of each kind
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


def _heed_edits(a: Assembly, e: Edits, amounts: "Amounts | None") -> None:
    from caseplan.field.edits import differences, fault, heed_edits, learning_writer, plain_writer

    pack = e.pack
    saved = differences(e, pack.read_words(b"EVAL")) if b"EVAL" in pack.tags else {}
    if any(fault(e, index, saved) for index in saved):
        raise pack.damaged("its saved updates are out of range")
    ours = ((b"EVAL", e.values),)
    if a.save:
        learner: Learner = a.cycle.learner  # pyright: ignore[reportAssignmentType]
        learner.sections += ours
        write = learning_writer(learner.keeper, a.save)
    else:
        write = plain_writer(pack, ours + ((b"LRND", b""),))
    heed_edits(e, amounts, write, saved)
