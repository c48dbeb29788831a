"""Checking a planning pack before a kernel reads it: viper has no bounds checks.

A checksum catches damage, but not a file that was written wrong. What passes here cannot make the
planner read or write out of bounds, or loop for ever. The checks run once, and are then unloaded.
"""

from caseplan.loading.check_cases import check_cases
from caseplan.loading.check_store import check_store
from caseplan.loading.check_tables import check_tables
from caseplan.loading.rows import below, rows
from caseplan.parts import Assembly

TYPE_CHECKING = False
if TYPE_CHECKING:
    from caseplan.pack import Pack


def check(pack: "Pack", a: Assembly, kind: int) -> None:
    """Raise PackError unless every table, probe and case is in range."""
    w, search = a.w, a.search
    check_tables(pack, w, a.strategy, a.names)
    users, hops = search.relaxed.users, memoryview(search.relaxed.hops)
    firsts = search.relaxed.firsts
    if not (
        rows(search.groups, w.sizes.groups, w.facts)
        and len(users) == w.facts + 2
        and len(firsts) in (0, w.facts + 1)
        and below(users, len(hops) + 1)
        and all(
            users[row] == users[row + 1]
            or (
                users[row] < users[row + 1]
                and sum(hops[users[row] : users[row + 1]], firsts[row] if firsts else 0)
                < w.operators
            )
            for row in range(w.facts + 1)
        )
    ):
        raise pack.damaged("its tables are inconsistent")
    check_store(a.store, pack)
    check_cases(pack, w, a.store, kind)
