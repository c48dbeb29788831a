"""Loading and checking the tables of the parts that search by uniform cost."""

from caseplan.compat import room, words
from caseplan.frame import Words
from caseplan.loading.rows import below, rows, split_rows
from caseplan.model.states import fill
from caseplan.parts import Assembly
from caseplan.search.uniform_cost import UniformCost

TYPE_CHECKING = False
if TYPE_CHECKING:
    from caseplan.improve.layers import Layers
    from caseplan.pack import Pack
    from caseplan.tours.local_search import TourSearch


def load_uniform_cost(a: Assembly, pack: "Pack", tag: bytes) -> "tuple[UniformCost, list[Words]]":
    """A search as that section's first four rows describe it, if there is one; and its others."""
    w = a.w
    u = UniformCost()
    u.w = w
    u.relaxed = a.search.relaxed
    u.wanted = words(w.width)
    table = split_rows(pack.read_words(tag, True))
    if not pack.size(tag, True):
        table = [words(w.width), room(w.size + 1), words(w.size + 1), words(0)]
        fill(table[0], 0xFFFF, w.width)
        fill(table[2], 0xFFFF, w.size)
    if not (
        len(table) >= 4
        and below(table[3], w.operators)
        and len(table[0]) == w.width
        and 0 < len(table[1]) == len(table[2]) <= w.size + 1
        and table[1][-1] == w.size
        and list(table[1]) == sorted(table[1])
    ):
        raise pack.damaged("section %s is inconsistent" % tag.decode())
    u.triggers = table[0]
    u.stored = table[1]
    u.keys = table[2]
    u.others = table[3]
    u.other_count = len(table[3])
    return u, table[4:]


def load_layers(a: Assembly, u: UniformCost, table: "list[Words]", pack: "Pack") -> "Layers":
    from caseplan.improve.layers import Layers

    w = a.w
    y = Layers()
    y.w = w
    y.search = u
    y.solution = a.solution
    y.problem = -1
    forgotten = y.forgotten = pack.read_words(b"PAST")
    first_test = w.sizes.positives + w.sizes.negations
    if not (
        len(table) == 3
        and below(table[0], w.facts)
        and all(0 <= fact - first_test < 2 * w.fluents for fact in table[1])
        and len(table[2]) == len(u.stored)
        and all(
            not shift or (shift <= 30 and i + 2 < len(u.stored) and u.stored[i] + 1 < w.size)
            for i, shift in enumerate(table[2])
        )
        and rows(forgotten, len(table[0]), 0x10000)
        and all(len(row) % 2 == 0 for row in split_rows(forgotten))
        and all(forgotten[at] < w.size for at in range(forgotten[0], len(forgotten), 2))
    ):
        raise pack.damaged("its layers are inconsistent")
    y.clock = table[0]
    y.counters = table[1]
    y.shifts = table[2]
    y.count, y.counter_count = len(table[0]), len(table[1])
    if a.numbers:
        y.sums = a.numbers.sums
    return y


def load_tours(a: Assembly, pack: "Pack") -> "TourSearch":
    """The pass, which is yet to be launched."""
    from caseplan.tours.local_search import TourSearch
    from caseplan.tours.nearest import Tour

    w = a.w
    u: UniformCost
    u, table = load_uniform_cost(a, pack, b"TOUR")
    if [len(row) for row in table] != [w.width] * 3:
        raise pack.damaged("its tours are inconsistent")
    u.toll = u.sheds = 1
    p = TourSearch()
    t = p.tour = Tour()
    t.search = u
    t.solution = a.solution
    t.marks = table[0]
    t.supplies = table[1]
    p.gates = table[2]
    t.scarce = words(w.width)
    t.refilled = words(w.size)
    t.remoteness = bytearray(w.facts)
    p.elimination = a.cycle.finder.elimination
    return p
