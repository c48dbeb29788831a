"""An estimate of the lookups that each stored case covers, for pruning.

A store's probes are too few to tell its common cases from its rare ones, so a deep cut by them
alone loses many of the common. Its counts of uses say how common each case is.
"""

from collections import defaultdict
from collections.abc import Sequence
from fractions import Fraction

from caseplan_host.packs.records import Record

_BITS = 4096


def weighted_covers(cases: Sequence[Record]) -> dict[bytes, int]:
    """Each key's cover, with every probe repeated in proportion to its weight.

    A case's uses are shared equally among the probes that it covers and one more of its own, which
    stands for the lookups that the sample lacks.
    """
    total = sum(case.uses + 1 for case in cases)
    probes = {
        case.key: [case.key, *(p for p in range(case.cover.bit_length()) if case.cover >> p & 1)]
        for case in cases
    }
    weights: dict[bytes | int, Fraction] = defaultdict(Fraction)
    for case in cases:
        for probe in probes[case.key]:
            weights[probe] += Fraction(case.uses + 1, total * len(probes[case.key]))
    bits = {}
    first = 0
    for probe, weight in weights.items():
        count = round(weight * _BITS)
        bits[probe] = (1 << count) - 1 << first
        first += count
    return {key: sum(bits[probe] for probe in own) for key, own in probes.items()}
