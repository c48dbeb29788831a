"""The probes: a sample of the problems lately met, which coverage is counted on."""

from caseplan.cases.layout import Cases, ground_atom, signature_of
from caseplan.compat import const, words
from caseplan.frame import Frame, Words, kernel
from caseplan.memory.admission import Keeper, set_cover
from caseplan.memory.record import COVER, JOB, covers, levels_dropped, size_of
from caseplan.memory.store import Store
from caseplan.model.states import move
from caseplan.model.workspace import Workspace

TYPE_CHECKING = False
if TYPE_CHECKING:
    from caseplan.pack import Pack

HELD = const(0)  # the sample's first words
OLDEST = const(1)
_RANDOM = const(2)
_HEADER = const(3)


class Probes(Frame):
    """A ring. Each is a state and one goal fact, or else a job's signature in the two end words."""

    lifted: int
    stride: int
    newest: int
    unmarked: int  # the first record whose bit for the newest probe is out of date, or -1
    w: Workspace
    store: Store
    keeper: Keeper
    sample: Words
    cases: "Cases | None"


def load_probes(w: Workspace, keeper: Keeper, cases: "Cases | None", pack: "Pack") -> Probes:
    p = Probes()
    p.w = w
    p.store = keeper.store
    p.cases = cases
    p.keeper = keeper
    p.unmarked = -1
    p.stride = 1 + (w.width if cases else 1)
    p.sample = words(_HEADER + p.stride * p.store.probes)
    if pack.size(b"PROB") == 2 * len(p.sample) and not p.store.migrated:
        pack.read_into(b"PROB", p.sample)
    return p


def wants_probe(p: Probes) -> bool:
    """Whether to sample a lookup for a goal: each until the ring is full, then some at random."""
    return p.sample[HELD] < p.store.probes or _random(p) < 0x800


def add_probe(p: Probes, state: Words, fact: int, searched: bool) -> None:
    """Put a probe in place of the oldest. Call `mark` until it is true before admitting.

    For a job, `fact` is -1 minus its signature. A goal that was `searched` for shields the case
    learned from it, so that this has a chance to be used. Those share a few places, or new cases
    would crowd out the proven ones.
    """
    store, sample = p.store, p.sample
    if not store.probes:
        return
    shields = searched and sample[HELD] == store.probes
    if shields:
        p.newest = _random(p) * min(store.count // 8 + 1, store.probes * 3 // 4) >> 16
    else:
        p.newest = sample[OLDEST]
        kept = p.keeper.keeps and not p.newest & 7 and p.newest < sample[HELD]
        p.newest += bool(kept and signature_at(p, p.newest) < 0)
    p.unmarked = 0
    if not shields:
        sample[HELD] = max(sample[HELD], p.newest + 1)
        sample[OLDEST] = (p.newest + 1) % store.probes
    at = _HEADER + p.newest * p.stride
    move(sample, at, state, 0, p.stride - 1)
    if fact < 0:
        sample[at], fact = ~fact & 0xFFFF, JOB << 8 | ~fact >> 16
    sample[at + p.stride - 1] = fact


def mark(p: Probes) -> bool:
    """Bring the cases' bits for the newest probe up to date, until the fuel is spent."""
    w, store = p.w, p.store
    if p.unmarked >= 0:
        p.keeper.changed = True
        _mark_jobs(p)
    while 0 <= p.unmarked < store.jobs and signature_at(p, p.newest) < 0:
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
    """Whether `probe` is in N(x) of a record.

    A case for a goal covers the lookups that retrieval accepts it for. A job covers itself, under
    any names and numbers, for as long as it has all its steps.
    """
    cases, w = p.cases, p.w
    key = record + p.store.key_at
    signature = signature_at(p, probe)
    w.fuel -= 40
    if signature >= 0 or data[key] == JOB or not cases:
        whole = data[key] == JOB and not levels_dropped(data, record)
        return whole and signature == signature_of(p.store, data, record)
    at = _HEADER + probe * p.stride
    fact = p.sample[at + w.width]
    if data[key] != w.terms[w.terms[fact]] if p.lifted else ground_atom(data, key) != fact:
        return False  # a case for another kind of goal
    move(w.trial, 0, p.sample, at, w.width)
    w.fuel -= 130
    return cases.accepts(cases, data, record, fact)


@kernel
def signature_at(p: Probes, probe: int) -> int:
    """That of a job's probe, or else -1."""
    at = _HEADER + probe * p.stride
    last = p.sample[at + p.stride - 1]
    return (last & 255) << 16 | p.sample[at] if last >> 8 == JOB else -1


@kernel
def _mark_jobs(p: Probes) -> None:
    # `accepted`, written out for the jobs. If the probe is one, no other record covers it either.
    store = p.store
    data = store.data
    signature = signature_at(p, p.newest)
    at = 0 if signature >= 0 else store.jobs
    while at < store.end:
        own = at >= store.jobs and signature_of(store, data, at) == signature
        if covers(data, at, p.newest) != (own and not levels_dropped(data, at)):
            i = at + COVER + (p.newest >> 3)
            data[i] = data[i] ^ 1 << (p.newest & 7)
        at += size_of(data, at)
    p.w.fuel -= 10 * store.count


def _random(p: Probes) -> int:
    number = p.sample[_RANDOM] = p.sample[_RANDOM] * 7821 + 1 & 0xFFFF
    return number
