"""Loading and checking the tables of routes, and making the parts."""

from caseplan.compat import array, const, room, words
from caseplan.loading.rows import rows
from caseplan.model.states import exclude, fill
from caseplan.model.workspace import Workspace
from caseplan.numbers.state import GAUGE, LIMIT, Numbers, stored
from caseplan.parts import Assembly
from caseplan.routes.completion import Completion
from caseplan.routes.first_plan import FirstPlan
from caseplan.routes.insertion import Insertion
from caseplan.routes.local_search import RouteSearch
from caseplan.routes.reachability import Reachability
from caseplan.routes.repair import RouteRepair
from caseplan.routes.shortest_paths import (
    COLUMN,
    DERIVED,
    FACT,
    GATES,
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
from caseplan.routes.skeleton import Skeleton
from caseplan.routes.subplans import Subplanner

TYPE_CHECKING = False
if TYPE_CHECKING:
    from caseplan.pack import Pack

MOST_CELLS = const(8192)  # in the rows of lengths


def load_routes(a: Assembly, pack: "Pack") -> RouteSearch:
    """The pass, and the parts under it. They are yet to be launched."""
    return _make_parts(_load_skeleton(a, pack), a)


def _load_skeleton(a: Assembly, pack: "Pack") -> Skeleton:
    w = a.w
    s = Skeleton()
    r = s.routes = Routes()
    r.w = w
    read = pack.read_words
    settings = read(b"ROUT")
    r.roles = read(b"ROLE")
    r.places = read(b"PLAC")
    r.movers = read(b"MOVR")
    s.chores = read(b"CHOR")
    s.variants = read(b"KINS")
    s.chore_count, s.has_variants = len(s.chores), len(s.variants)
    sound = len(settings) in (5, 6) and settings[3] < 0x4000 and r.places and r.movers
    if sound:
        r.rows, r.columns, r.full_tank = settings[0], settings[1], stored(settings, 2)
        r.place_count, r.mover_count = r.places[0] - 1, r.movers[0] - 1
        s.openers = settings[4]
        if len(settings) == 6 and r.full_tank:
            r.trades, s.chore_count = True, settings[5]
    if not (
        sound
        and s.openers <= s.chore_count <= len(s.chores)
        and 0 < r.mover_count <= r.rows <= r.rows * r.columns <= MOST_CELLS
        and r.place_count > 0
        and rows(r.places, r.place_count, 0x10000)
        and rows(r.movers, r.mover_count, 0x10000)
        and len(r.roles) == w.facts
        and all(role < r.place_count or role >= DERIVED for role in r.roles)
        and _movers(w, r, a.numbers)
        and all(_place(w, r, place) for place in range(r.place_count))
        and _actions(w, s)
    ):
        raise pack.damaged("its routes are inconsistent")
    return s


def _make_parts(s: Skeleton, a: Assembly) -> RouteSearch:
    w, r, f = a.w, s.routes, a.cycle.finder
    w.origin = room(w.size)
    size = w.size + r.mover_count + w.timed * (3 + 2 * r.mover_count)
    r.state = words(size)
    r.distance = array("i", range(r.place_count))
    r.drained = array("i", range(r.place_count if r.full_tank else 1))
    r.tags = array("i", range(r.rows))
    r.lengths = array("i", range(r.rows * r.columns))
    r.losses = array("i", range(r.full_tank and r.rows * r.columns))

    s.room = w.most_steps * 2 // 3
    s.steps = room(s.room)
    s.start = words(size)
    s.ends = words(r.mover_count)

    v = Insertion()
    v.skeleton = s
    v.routes = r
    compared = v.compared = words(size)
    fill(compared, 0xFFFF, size)
    for fact in range(w.facts):
        if r.roles[fact] == DERIVED:
            exclude(compared, fact)
    for mover in range(r.mover_count):
        if tank := of_mover(r, mover, TANK):
            compared[tank] = compared[tank + 1] = 0

    e = Subplanner()
    e.skeleton = s
    e.before = words(w.size)
    e.search = f.search
    e.cases = a.cases
    e.guard = words(w.width)
    e.urgent = words(w.width)

    p = RouteSearch()
    p.kept = room(s.room)
    t = p.first_plan = FirstPlan()
    m = t.completion = Completion()
    m.insertion = v
    m.subplanner = e
    t.skeleton = s
    u = t.reachability = Reachability()
    u.skeleton = s
    u.solution = a.solution
    u.problem = -1
    t.insertion = v
    t.subplanner = e
    t.elimination = f.elimination
    t.solution = f.solution
    repair = p.repair = RouteRepair()
    repair.first_plan = t
    t.finished = repair.finished = True
    return p


def _movers(w: Workspace, r: Routes, n: "Numbers | None") -> bool:
    if r.full_tank:
        if not n:
            return False
        from caseplan.numbers.state import set_value

        r.sets = n.sets
        r.sums = n.sums
        r.setter = set_value
    for mover in range(r.mover_count):
        row = r.movers[r.movers[mover] : r.movers[mover + 1]]
        if len(row) < GATES or any(fact >= w.facts for fact in row[GATES:]):
            return False
        if row[TANK]:
            at = row[TANK] - w.width
            if not (n and r.full_tank) or at & 1 or not 0 <= at < 2 * w.fluents:
                return False
            limit = stored(n.gauge, GAUGE * (at >> 1) + LIMIT)
            if max(abs(r.full_tank), abs(stored(row, RESERVE))) > limit:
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
                or end_of(r, w.add, move) >= DERIVED
                or end_of(r, w.delete, move) != place
                or (tank and drain_of(r, move) < 0)
            ):
                return False
    return True


def _actions(w: Workspace, s: Skeleton) -> bool:
    # Every ring of variants closes, and the rows suffice for all the places that one action needs.
    r, pre = s.routes, w.pre
    named = bytearray(w.actions)
    for action in s.variants:
        if action >= w.actions or named[action]:
            return False
        named[action] = True
    for action in range(w.actions):
        if pre[action + 1] - pre[action] > r.rows and r.rows < sum(
            r.roles[pre[i]] < DERIVED for i in range(pre[action], pre[action + 1])
        ):
            return False
    return (
        len(s.variants) in (0, w.actions)
        and all(chore < w.actions for chore in s.chores)
        and all(
            is_move(r, move) and w.delete[move] != w.delete[move + 1]
            for move in s.chores[s.chore_count :]
        )
    )
