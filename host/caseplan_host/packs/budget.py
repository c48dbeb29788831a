"""Memory against guaranteed coverage, in exact arithmetic (docs/guarantee.md).

In the planning paper's notation, a memory of Mb bytes holds cases of Cmin to Cmax bytes, and one
admission is to keep a share Y of the coverage. A slot is Cmax bytes.
"""

from collections.abc import Sequence
from fractions import Fraction
from math import ceil
from statistics import median_low
from typing import Any

from caseplan.memory.store import Store
from caseplan_host.errors import InputError
from caseplan_host.packs.records import (
    LARGEST_BUDGET,
    LARGEST_CASE,
    POLICIES,
    TALLIES,
    Settings,
    covered,
    records,
    tallies,
)

_THEOREM_8 = Fraction("0.58")
_FORMULA_7 = Fraction("1.724")  # 1 / 0.58, as the paper rounds it
_HEADROOM = Fraction(3, 2)  # for cases larger than any that a trial run met


def parse_coverage(text: str) -> Fraction:
    """Read `0.63` or `63%`, exactly."""
    digits = text.strip().removesuffix("%").strip()
    if digits.isascii() and digits.replace(".", "", 1).isdigit() and len(digits) <= 12:
        share = Fraction(digits) / (100 if "%" in text else 1)
        if 0 < share < 1:
            return share
    raise InputError(f"{text!r} is not a coverage: write one between 0 and 1, such as 0.63 or 63%")


def check_policy(policy: str) -> None:
    """Refuse a policy that has no proved bound."""
    if policy not in POLICIES:
        raise InputError(f"a board deletes by {' or '.join(POLICIES)}, not by {policy!r}")


def percent(share: Fraction) -> str:
    """A share rounded down, so that a guarantee is never overstated."""
    return f"{int(share * 1000) / 10:g}%"


def size_ratio(min_case: int, max_case: int) -> int:
    """Formula 4: r, the most cases that one admission deletes."""
    return ceil(Fraction(max_case, min_case))


def formula6(deleted: Fraction) -> Fraction:
    """The paper's Y after a share D of the cases is deleted, or 0 where it claims nothing."""
    if deleted >= Fraction(1, 2):
        return Fraction(0)
    kept = (_THEOREM_8 * (1 - deleted) - deleted) / (_THEOREM_8 * (1 - 2 * deleted))
    return max(kept, Fraction(0))


def formula6_deleted(coverage: Fraction) -> Fraction:
    """Formula 6 solved for D."""
    return _THEOREM_8 * (1 - coverage) / (1 + _THEOREM_8 - 2 * _THEOREM_8 * coverage)


def formula7_bytes(min_case: int, max_case: int, coverage: Fraction) -> int:
    """The memory that the paper asks for. It is too little above Y = 0.862."""
    r = size_ratio(min_case, max_case)
    return ceil((_FORMULA_7 - coverage) / (1 - coverage) * r + 1) * max_case


def formula7_coverage(memory: int, min_case: int, max_case: int) -> Fraction:
    """The largest Y that formula 7 allows for a memory, or 0."""
    spare = Fraction(memory // max_case - 1, size_ratio(min_case, max_case))
    return (spare - _FORMULA_7) / (spare - 1) if spare > _FORMULA_7 else Fraction(0)


def proved_bytes(min_case: int, max_case: int, coverage: Fraction, policy: str) -> int:
    """The least memory for which `proved_coverage` reaches `coverage`."""
    if policy == "per-byte":
        return ceil(2 * max_case / (1 - coverage))
    return ceil(size_ratio(min_case, max_case) * coverage / (1 - coverage) + 1) * max_case


def proved_coverage(memory: int, min_case: int, max_case: int, policy: str) -> Fraction:
    """The share of the coverage that any one admission keeps."""
    if policy == "per-byte":
        return Fraction(max(memory - 2 * max_case, 0), memory)
    staying = max(memory // max_case - 1, 0)
    return Fraction(staying, staying + size_ratio(min_case, max_case))


def required_bytes(min_case: int, max_case: int, coverage: Fraction, policy: str) -> int:
    """The memory that a pack must have. The paper's policy honours the paper's formula as well."""
    proved = proved_bytes(min_case, max_case, coverage, policy)
    if policy == "per-byte":
        return proved
    return max(proved, formula7_bytes(min_case, max_case, coverage))


def choose_limits(
    budget: int, coverage: Fraction | float, policy: str, sizes: Sequence[int], job: int = 0
) -> tuple[int, int]:
    """The Cmin and Cmax that `budget` allows and that best suit records of the given sizes.

    A low Cmax turns cases away, and a high Cmin charges them for bytes that they do not use. The
    choice maximises the share of `sizes` that fit, times the share of their charge that is used.
    If it can, it has room for a `job` of that size.
    """
    if budget > LARGEST_BUDGET:
        raise InputError(f"a budget of {budget:,} bytes is above the limit of 1 MB")
    check_policy(policy)
    coverage = Fraction(str(coverage))  # 0.63 as written, not its nearest double
    if not 0 < coverage < 1:
        raise InputError("the coverage must lie between 0 and 1, such as 0.63")
    smallest = min(min(sizes), LARGEST_CASE)
    largest = min(max(int(max(sizes) * _HEADROOM), job), LARGEST_CASE)
    if policy == "per-byte":
        choices = [(smallest, min(int(budget * (1 - coverage) / 2), largest))]
    else:
        choices = []
        for r in range(1, size_ratio(smallest, largest) + 1):
            slots = required_bytes(1, r, coverage, policy) // r
            max_case = min(budget // slots, largest)
            choices.append((max(ceil(Fraction(max_case, r)), smallest), max_case))
    choices = [limits for limits in choices if limits[1] >= smallest]
    if not choices:
        typical = min(median_low(sizes), LARGEST_CASE)
        raise InputError(
            f"a budget of {budget:,} bytes is too small to guarantee {percent(coverage)} coverage: "
            f"the smallest case needs {required_bytes(smallest, smallest, coverage, policy):,} "
            f"bytes, and a typical one {required_bytes(typical, typical, coverage, policy):,}"
        )

    def merit(limits: tuple[int, int]) -> tuple[Fraction, int]:
        fitting = [size for size in sizes if size <= limits[1]]
        charged = sum(max(size, limits[0]) for size in fitting)
        return Fraction(len(fitting) * sum(fitting), charged or 1), limits[1]

    return max(choices, key=lambda limits: (limits[1] >= job, merit(limits)))


def guarantee(store: Store) -> Fraction:
    """The proved bound for a store's own limits and policy."""
    return proved_coverage(store.budget, store.min_case, store.max_case, POLICIES[store.policy])


def summary(store: Store, held: int) -> dict[str, Any]:
    """What `inspect` says of a store that holds `held` probes, ready for JSON."""
    settings = Settings.of(store)
    bound = guarantee(store)
    count = covered(records(store))
    return {
        "budget": store.budget,
        "used": store.used,
        "cases": store.count,
        "min_case": store.min_case,
        "max_case": store.max_case,
        "guarantee": float(bound),
        "target_coverage": float(settings.coverage),
        "policy": settings.policy,
        "declines_harmful": settings.decline,
        "probes": store.probes,
        "probes_held": held,
        "probes_covered": count,
        "tallies": dict(zip(TALLIES, tallies(store), strict=True)),
        "meaning": (
            f"Any one admission keeps at least {percent(bound)} of the probes covered before "
            "it. A probe is a job or a goal that was lately asked for. A job is covered if its own "
            f"plan is stored in full, and a goal if a case fits it: {count} of {held} are. "
            "The bound does not compound over many admissions."
        ),
    }
