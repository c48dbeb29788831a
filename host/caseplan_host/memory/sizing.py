"""The answers of `caseplan budget`."""

from fractions import Fraction
from math import ceil
from typing import Any

from caseplan_host.errors import InputError
from caseplan_host.packs import budget
from caseplan_host.packs.budget import percent
from caseplan_host.packs.records import POLICIES

Answer = tuple[dict[str, Any], list[str]]
"""The figures for JSON, and the lines for a reader."""

_TITLES = {"injury": "minimal injury", "per-byte": "minimal injury per byte"}


def memory_for(coverage: Fraction, min_case: int, max_case: int, policy: str) -> Answer:
    """The memory in which every admission keeps `coverage`."""
    figures, lines = _limits(min_case, max_case, policy)
    paper = budget.formula7_bytes(min_case, max_case, coverage)
    proved = {name: budget.proved_bytes(min_case, max_case, coverage, name) for name in POLICIES}
    required = budget.required_bytes(min_case, max_case, coverage, policy)
    figures |= {
        "coverage": float(coverage),
        "required_bytes": required,
        "required_slots": ceil(Fraction(required, max_case)),
        "formula7_bytes": paper,
        "formula7_slots": paper // max_case,
        "formula6_deleted_share": float(budget.formula6_deleted(coverage)),
        "proved_bytes": proved[policy],
        "injury_bytes": proved["injury"],
        "per_byte_bytes": proved["per-byte"],
        "guarantee": float(budget.proved_coverage(required, min_case, max_case, policy)),
    }
    rows = {f"Required for {_TITLES[policy]}": required, "Formula 7": paper}
    rows |= {f"Proved for {_TITLES[name]}": size for name, size in proved.items()}
    lines.append(f"Memory in which any one admission keeps {float(coverage * 100):.10g}% coverage:")
    lines += [
        f"  {title:<38}{size:>15,} bytes{ceil(Fraction(size, max_case)):>11,} slots"
        for title, size in rows.items()
    ]
    most = percent(budget.formula6_deleted(coverage))
    lines.append(f"Formula 6 lets an admission delete up to {most} of the cases.")
    if required != paper and policy == "per-byte":
        lines.append("Formula 7 is for minimal injury. The bound per byte does not depend on r.")
    elif required != paper:
        lines.append(
            "Formula 7 asks for too little here: it rests on the paper's theorem 8, which is "
            "false, and above 86.2% it falls short of the proved bound."
        )
    elif proved[policy] < paper:
        lines.append("Formula 7 asks for more than the proof needs here, and is honoured.")
    return figures, lines


def guarantee_for(memory: int, min_case: int, max_case: int, policy: str) -> Answer:
    """The coverage that every admission keeps in `memory`."""
    figures, lines = _limits(min_case, max_case, policy)
    if memory < max_case:
        raise InputError(
            f"a memory of {memory:,} bytes cannot hold one case: it needs at least {max_case:,}"
        )
    paper = budget.formula7_coverage(memory, min_case, max_case)
    proved = {name: budget.proved_coverage(memory, min_case, max_case, name) for name in POLICIES}
    slots = memory // max_case
    deleted = Fraction(budget.size_ratio(min_case, max_case), max(slots - 1, 1))
    figures |= {
        "memory": memory,
        "slots": slots,
        "guarantee": float(proved[policy]),
        "guarantee_exact": str(proved[policy]),
        "formula7_coverage": float(paper),
        "formula6_coverage": float(budget.formula6(deleted)),
        "injury_guarantee": float(proved["injury"]),
        "per_byte_guarantee": float(proved["per-byte"]),
    }
    rows = {f"Guaranteed for {_TITLES[policy]}": proved[policy], "Formula 7": paper}
    rows[f"Formula 6, with D = {deleted}"] = budget.formula6(deleted)
    rows |= {f"Proved for {_TITLES[name]}": share for name, share in proved.items()}
    lines.append(f"Coverage that any one admission keeps in {memory:,} bytes ({slots:,} slots):")
    lines += [f"  {title:<40}{percent(share):>7}" for title, share in rows.items()]
    if paper > proved[policy]:
        lines.append("Formula 7 promises too much here: it rests on theorem 8, which is false.")
    elif paper < proved[policy] and policy == "per-byte":
        lines.append("Formula 7 is for minimal injury. The bound per byte does not depend on r.")
    elif paper < proved[policy]:
        lines.append("Formula 7 promises less than is proved here.")
    return figures, lines


def _limits(min_case: int, max_case: int, policy: str) -> Answer:
    budget.check_policy(policy)
    if min_case > max_case:
        raise InputError(f"--min-case ({min_case:,}) is larger than --max-case ({max_case:,})")
    r = budget.size_ratio(min_case, max_case)
    figures = {"min_case": min_case, "max_case": max_case, "r": r, "policy": policy}
    return figures, [
        f"Cases of {min_case:,} to {max_case:,} bytes: r = {r:,} (formula 4), "
        f"and a slot is {max_case:,} bytes."
    ]
