"""Which cases to delete: greedy minimal injury (formula 3 and figure 4 of the planning paper).

A case's injury is the weight of the probes that it alone covers. The newcomer counts as stored,
so a case that it makes redundant goes first. Nothing here changes the store.
"""

from array import array

from caseplan.compat import const, micropython, ptr8, ptr32
from caseplan.memory.utility import utility

TYPE_CHECKING = False
if TYPE_CHECKING:
    from caseplan.memory.injury import Victims as object
    from caseplan.memory.store import Store

_COVER = const(10)
_NO_MORE = const(0x3FFFFFFF)


class Victims:
    """The cases that will leave the store if the newcomer is admitted."""

    def __init__(self, store: "Store", newcomer: bytearray) -> None:
        self.store = store
        self.newcomer = newcomer
        # Rising, and ended by _NO_MORE: at most r (formula 4), and the form being replaced.
        self.offsets = array("i", range(store.max_case // store.min_case + 3))
        self.count = 0
        self.weights = bytearray(b"\1" * store.probes)
        # Two rows of cover bits: the probes covered twice, then those covered at all.
        self.overlap = bytearray(store.probes // 4)
        self.injury = array("i", (0,))  # of the case last chosen

    def clear(self) -> None:
        self.count = 0
        self.offsets[0] = _NO_MORE

    def add(self, at: int) -> None:
        offsets = self.offsets
        self.count += 1
        i = self.count
        while i and offsets[i - 1] > at:
            offsets[i] = offsets[i - 1]
            i -= 1
        offsets[i] = at

    def weigh(self) -> None:
        """Weight each probe by the uses of the most used case that covers it."""
        _weigh(self.weights, self.store.probes, self.store.data, self.store.end)

    def gain(self) -> int:
        """The weight of the probes that only the newcomer covers. There must be no victims yet."""
        _overlap(self)
        _least_injury(self, True)
        return self.injury[0]

    def choose(self) -> int:
        """The offset of the next case to go. Its injury is left in `injury`."""
        _overlap(self)
        return _least_injury(self, False)


@micropython.viper
def _weigh(weights: ptr8, probes: int, data: ptr8, end: int):  # noqa: ANN202
    for probe in range(probes):
        weight = 1
        at = 0
        while at < end:
            if data[at + _COVER + (probe >> 3)] >> (probe & 7) & 1:
                uses = data[at + 4] | data[at + 5] << 8
                if uses > weight:
                    weight = uses
            at += data[at] | data[at + 1] << 8
        weights[probe] = weight if weight < 255 else 255


@micropython.viper
def _overlap(victims: object):  # noqa: ANN202
    """Find the probes that are covered twice, among the newcomer and the cases that stay."""
    store = victims.store
    data = ptr8(store.data)
    end = int(store.end)
    width = int(store.probes) >> 3
    leaving = ptr32(victims.offsets)
    newcomer = ptr8(victims.newcomer)
    overlap = ptr8(victims.overlap)
    for i in range(width):
        overlap[i] = 0
        overlap[width + i] = newcomer[_COVER + i]
    passed = 0
    at = 0
    while at < end:
        if at == leaving[passed]:
            passed += 1
        else:
            for i in range(width):
                bits = data[at + _COVER + i]
                if bits:
                    overlap[i] |= overlap[width + i] & bits
                    overlap[width + i] |= bits
        at += data[at] | data[at + 1] << 8


@micropython.viper
def _least_injury(victims: object, newcomer: int) -> int:
    """The staying case of least injury, or injury per byte. Ties go to the least utility.

    With `newcomer`, that is the only case looked at.
    """
    store = victims.store
    records = victims.newcomer if newcomer else store.data
    data = ptr8(records)
    end = 1 if newcomer else int(store.end)
    width = int(store.probes) >> 3
    per_byte = int(store.policy)
    min_case = int(store.min_case)
    lookups = int(store.lookups)
    leaving = ptr32(victims.offsets)
    twice = ptr8(victims.overlap)
    weights = ptr8(victims.weights)
    chosen = -1
    least = 1  # with no charge: an infinite ratio
    least_charge = 0
    least_worth = 0
    passed = 0
    at = 0
    while at < end:
        size = data[at] | data[at + 1] << 8
        if at == leaving[passed]:
            passed += 1
        else:
            injury = 0
            for i in range(width):
                bits = data[at + _COVER + i] & (twice[i] ^ 255)
                probe = i << 3
                while bits:
                    if bits & 1:
                        injury += weights[probe]
                    bits >>= 1
                    probe += 1
            charge = 1
            if per_byte:
                charge = size if size > min_case else min_case
            # Cross-multiplied: a rounded quotient would break the guarantee.
            order = injury * least_charge - least * charge
            if order <= 0:
                worth = int(utility(records, at, lookups))
                if order < 0 or worth < least_worth:
                    chosen = at
                    least = injury
                    least_charge = charge
                    least_worth = worth
        at += size
    ptr32(victims.injury)[0] = least
    return chosen
