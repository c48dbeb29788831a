"""The probes: a sample of the problems lately met, which coverage is counted on."""

from caseplan.cases.layout import Cases, ground_atom
from caseplan.cases.writing import Writer
from caseplan.compat import const
from caseplan.frame import Frame, Words
from caseplan.memory.admission import Keeper, set_cover
from caseplan.memory.record import size_of
from caseplan.model.states import move

TYPE_CHECKING = False
if TYPE_CHECKING:
    from caseplan.pack import Pack

HELD = const(0)  # the sample's first words
OLDEST = const(1)
_RANDOM = const(2)
_HEADER = const(3)


class Probes(Frame):
    """A ring of states, each followed by one goal fact or, for whole plans, by a whole goal."""

    whole: int
    lifted: int
    stride: int
    newest: int
    unmarked: int  # the first record whose bit for the newest probe is out of date, or -1
    cases: Cases
    keeper: Keeper
    sample: Words


def load_probes(writer: Writer, keeper: Keeper, pack: "Pack") -> Probes:
    p = Probes()
    p.cases = writer.cases
    p.keeper = keeper
    p.whole, p.lifted, p.unmarked = writer.whole, writer.lifted, -1
    p.stride = writer.w.width + (writer.w.width if writer.whole else 1)
    p.sample = pack.read_words(b"PROB")
    return p


def wants_probe(p: Probes) -> bool:
    """Whether to sample this lookup: each one until the ring is full, then some at random."""
    return p.sample[HELD] < p.cases.store.probes or _random(p) < (0x8000 if p.whole else 0x800)


def add_probe(p: Probes, state: Words, fact: int, searched: bool) -> None:
    """Put a probe in place of the oldest. Call `mark` until it is true before admitting.

    One that was `searched` for shields the case learned from it, so that this has a chance to be
    used. Those share a few places, or new cases would crowd out the proven ones.
    """
    w, store, sample = p.cases.w, p.cases.store, p.sample
    if not store.probes:
        return
    shields = searched and sample[HELD] == store.probes
    if shields:
        p.newest = _random(p) * min(store.count // 8 + 1, store.probes * 3 // 4) >> 16
    else:
        p.newest = sample[OLDEST]
    p.unmarked = 0
    if not shields:
        sample[HELD] = max(sample[HELD], p.newest + 1)
        sample[OLDEST] = (p.newest + 1) % store.probes
    at = _HEADER + p.newest * p.stride
    move(sample, at, state, 0, w.width)
    if p.whole:
        move(sample, at + w.width, w.goal, 0, w.width)
    else:
        sample[at + w.width] = fact


def mark(p: Probes) -> bool:
    """Bring the cases' bits for the newest probe up to date, until the fuel is spent."""
    w, store = p.cases.w, p.cases.store
    while 0 <= p.unmarked < store.end:
        if w.fuel <= 0:
            return False
        record = p.unmarked
        held = p.newest < p.sample[HELD]
        set_cover(p.keeper, record, p.newest, held and accepted(p, store.data, record, p.newest))
        p.unmarked = record + size_of(store.data, record)
        w.fuel -= 60
    p.unmarked = -1
    return True


def accepted(p: Probes, data: bytearray, record: int, probe: int) -> bool:
    """Whether `probe` is in N(x) of a record: whether retrieval accepts the case for it."""
    cases = p.cases
    w = cases.w
    at = _HEADER + probe * p.stride
    fact = p.sample[at + w.width]
    key = record + cases.store.key_at
    w.fuel -= 40
    if p.whole:
        move(w.target, 0, p.sample, at + w.width, w.width)
    elif data[key] != w.terms[w.terms[fact]] if p.lifted else ground_atom(data, key) != fact:
        return False  # a case for another kind of goal
    move(w.trial, 0, p.sample, at, w.width)
    w.fuel -= 130
    return cases.accepts(cases, data, record, fact)


def _random(p: Probes) -> int:
    number = p.sample[_RANDOM] = p.sample[_RANDOM] * 7821 + 1 & 0xFFFF
    return number
