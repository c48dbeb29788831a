"""Adding routes to a planner: reading their tables, checking them, and making the parts.

Like assembly.py, this is unloaded once it has run, so nothing that stays may be defined here.
"""

from array import array

from caseplan.compat import const, room, words
from caseplan.cycle import Finder
from caseplan.improve.reroute import Reroute
from caseplan.improve.trip import Trip
from caseplan.model.numbers import GAUGE, LIMIT, Numbers, stored
from caseplan.model.states import exclude, fill
from caseplan.model.workspace import Workspace
from caseplan.reuse.errand import Errand
from caseplan.reuse.rethread import Rethread
from caseplan.reuse.skeleton import Skeleton
from caseplan.reuse.survey import Survey
from caseplan.reuse.weave import Weave
from caseplan.search.routes import (
    COLUMN,
    FACT,
    GATES,
    LOOSE,
    MOVER,
    MOVES,
    RESERVE,
    TANK,
    Routes,
    drain_of,
    end_of,
    is_move,
    of_mover,
    of_place,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from caseplan.cases.layout import Cases
    from caseplan.pack import Pack

    Adder = Callable[[Finder, Cases | None], Reroute]

MOST_CELLS = const(8192)  # in the rows of lengths


def import_routes() -> "Callable[[Workspace, Pack, Any], Adder]":
    """Import the code that stays. Returns what reads the tables, once all others are checked.

    That is given `rows` of checking.py. What it returns sets a finder's `router`, and makes a pass.
    """
    from caseplan.improve.reroute import launch_trips

    def read_tables(w: Workspace, pack: "Pack", rows: "Any") -> "Adder":
        skeleton = _load_skeleton(w, pack, rows)
        return lambda f, cases: launch_trips(_load_parts(skeleton, f, cases), w)

    return read_tables


def _load_skeleton(w: Workspace, pack: "Pack", rows: "Any") -> Skeleton:
    s = Skeleton()
    r = s.routes = Routes()
    r.w = w
    read = pack.read_words
    settings = read(b"ROUT")
    r.roles = read(b"ROLE")
    r.places = read(b"PLAC")
    r.movers = read(b"MOVR")
    s.chores = read(b"CHOR")
    s.kin = read(b"KINS")
    s.chore_count, s.has_kin = len(s.chores), len(s.kin)
    sound = len(settings) in (5, 6) and settings[3] < 0x4000 and r.places and r.movers
    if sound:
        r.rows, r.columns, r.brim = settings[0], settings[1], stored(settings, 2)
        r.place_count, r.mover_count = r.places[0] - 1, r.movers[0] - 1
        s.openers = settings[4]
        if len(settings) == 6 and r.brim:
            r.trades, s.chore_count = True, settings[5]
    if not (
        sound
        and s.openers <= s.chore_count <= len(s.chores)
        and 0 < r.mover_count <= r.rows <= r.rows * r.columns <= MOST_CELLS
        and r.place_count > 0
        and rows(r.places, r.place_count, 0x10000)
        and rows(r.movers, r.mover_count, 0x10000)
        and len(r.roles) == w.facts
        and all(role < r.place_count or role >= LOOSE for role in r.roles)
        and _movers(w, r)
        and all(_place(w, r, place) for place in range(r.place_count))
        and _actions(w, s)
    ):
        raise pack.damaged("its routes are inconsistent")
    return s


def _load_parts(s: Skeleton, f: Finder, cases: "Cases | None") -> Reroute:
    w, r = f.search.w, s.routes
    size = w.size + r.mover_count
    r.state = words(size)
    r.distance = array("i", range(r.place_count))
    r.drained = array("i", range(r.place_count if r.brim else 1))
    r.tags = array("i", range(r.rows))
    r.lengths = array("i", range(r.rows * r.columns))
    r.losses = array("i", range(r.brim and r.rows * r.columns))

    s.room = w.most_steps * 2 // 3
    s.steps = room(s.room)
    s.start = words(size)
    s.ends = words(r.mover_count)

    v = Weave()
    v.skeleton = s
    v.routes = r
    firm = v.firm = words(size)
    fill(firm, 0xFFFF, size)
    for fact in range(w.facts):
        if r.roles[fact] == LOOSE:
            exclude(firm, fact)
    for mover in range(r.mover_count):
        if tank := of_mover(r, mover, TANK):
            firm[tank] = firm[tank + 1] = 0

    e = Errand()
    e.skeleton = s
    e.before = words(w.size)
    e.search = f.search
    e.cases = cases
    e.guard = words(w.width)
    e.urgent = words(w.width)

    p = Reroute()
    p.kept = room(s.room)
    t = p.trip = Trip()
    m = t.rethread = Rethread()
    m.weave = v
    m.errand = e
    t.skeleton = s
    u = t.survey = Survey()
    u.skeleton = s
    u.initial = words(w.size)
    u.goal = words(w.width)
    t.weave = v
    t.errand = e
    t.tidy = f.tidy
    t.solution = f.solution
    f.router = t
    return p


def _movers(w: Workspace, r: Routes) -> bool:
    n: Numbers = w.model  # pyright: ignore[reportAssignmentType]
    if r.brim:
        if w.size == w.width:
            return False
        from caseplan.model.numbers import set_value

        r.sets = n.sets
        r.sums = n.sums
        r.setter = set_value  # pyright: ignore[reportAttributeAccessIssue]
    for mover in range(r.mover_count):
        row = r.movers[r.movers[mover] : r.movers[mover + 1]]
        if len(row) < GATES or any(fact >= w.facts for fact in row[GATES:]):
            return False
        if row[TANK]:
            at = row[TANK] - w.width
            if not r.brim or at & 1 or not 0 <= at < 2 * w.fluents:
                return False
            limit = stored(n.gauge, GAUGE * (at >> 1) + LIMIT)
            if max(abs(r.brim), abs(stored(row, RESERVE))) > limit:
                return False
    return True


def _place(w: Workspace, r: Routes, place: int) -> bool:
    first, end = r.places[place] + MOVES, r.places[place + 1]
    if (
        end < first
        or end - first & 1
        or of_place(r, place, FACT) >= w.facts
        or r.roles[of_place(r, place, FACT)] != place
        or of_place(r, place, MOVER) >= r.mover_count
        or of_place(r, place, COLUMN) >= r.columns
    ):
        return False
    tank = of_mover(r, of_place(r, place, MOVER), TANK)
    for at in range(first, end, 2):
        if not r.places[at] < r.places[at + 1] <= w.actions:
            return False
        for move in range(r.places[at], r.places[at + 1]):
            if (
                w.add[move] == w.add[move + 1]
                or w.delete[move] == w.delete[move + 1]
                or end_of(r, w.add, move) >= LOOSE
                or end_of(r, w.delete, move) != place
                or (tank and drain_of(r, move) < 0)
            ):
                return False
    return True


def _actions(w: Workspace, s: Skeleton) -> bool:
    # Every ring of kin closes, and the rows suffice for all the places that one action needs.
    r, pre = s.routes, w.pre
    named = bytearray(w.actions)
    for action in s.kin:
        if action >= w.actions or named[action]:
            return False
        named[action] = True
    for action in range(w.actions):
        if pre[action + 1] - pre[action] > r.rows and r.rows < sum(
            r.roles[pre[i]] < LOOSE for i in range(pre[action], pre[action + 1])
        ):
            return False
    return (
        len(s.kin) in (0, w.actions)
        and all(chore < w.actions for chore in s.chores)
        and all(
            is_move(r, move) and w.delete[move] != w.delete[move + 1]
            for move in s.chores[s.chore_count :]
        )
    )
