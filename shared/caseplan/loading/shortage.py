"""Loading and checking the resources that can run out."""

from caseplan.compat import room, words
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
from caseplan.loading.rows import split_rows
from caseplan.numbers.state import BIAS, stored
from caseplan.parts import Assembly

TYPE_CHECKING = False
if TYPE_CHECKING:
    from array import array

    from caseplan.pack import Pack


def load_shortage(a: Assembly, pack: "Pack") -> Shortage:
    w = a.w
    s = Shortage()
    s.search = a.search
    s.table = pack.read_words(b"SHRT")
    s.sums = a.numbers.sums if a.numbers else words(1)
    if w.fluents:
        from caseplan.numbers.state import evaluate

        s.evaluate = evaluate
    shared = s.left = room(max(w.operators, a.search.priorities))
    a.search.buckets = shared
    s.first_test = w.sizes.positives + w.sizes.negations
    lists = split_rows(s.table)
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
