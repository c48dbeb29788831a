"""Movers, and the shortest routes between their places (docs/design.md).

A mover is at one of its places, each of which is a fact. Its moves change nothing else, except that
they may drain its tank, which is one of the state's numbers. A route is the cheapest there is, or
if it is to be *thrifty* the one that drains least.
"""

from caseplan.compat import const
from caseplan.frame import Ints, Kernel, Words, inline, kernel
from caseplan.model.costs import INFINITE, cost_of, plus
from caseplan.model.routines import FOUND, Part
from caseplan.model.states import holds
from caseplan.model.workspace import AVOIDED, PROTECTED, Workspace
from caseplan.numbers.state import BIAS, stored

TYPE_CHECKING = False
if TYPE_CHECKING:
    from caseplan.model.routines import Routine

# What a fact is to routes, unless it is a place.
DERIVED = const(0xFFFE)  # it follows from a place or a tank, and so is not kept up to date
ORDINARY = const(0xFFFF)

# A row of `places`.
FACT = const(0)
MOVER = const(1)
COLUMN = const(2)  # in `lengths`; 0 if no main action needs the place
MOVES = const(3)  # from it, as pairs of a first action and an end

# A row of `movers`.
TANK = const(0)  # where that number is in a state, or 0
RESERVE = const(1)  # what a move must leave in it; two words
GATES = const(3)  # the facts that its moves need and other actions change

NOWHERE = const(0xFFFF)


class Routes(Part):
    """Explores from where `set_out` says, by Dijkstra's method.

    Afterwards `w.marks` holds the move into each place. `w.queue` is the frontier.
    """

    frontier: int
    target: int  # the place at which to stop, or NOWHERE
    row: int  # where in `lengths` to note what is found, or -1
    tag: int  # of that row
    oldest: int  # of the rows
    rows: int
    columns: int
    trades: int  # 1 if a dearer route may drain less
    thrifty: int
    full_tank: int  # more than any tank is ever filled to
    place_count: int
    mover_count: int
    roles: Words  # of each fact: its place, DERIVED or ORDINARY
    places: Words
    movers: Words
    state: Words  # that decides which moves are open; then the place of each mover
    distance: Ints  # of each place
    drained: Ints  # on the way there
    # The rows found so far, each from one place with one setting of the gates.
    tags: Ints
    lengths: Ints
    losses: Ints
    # Of the `Numbers`, if there is a tank.
    sets: Words
    sums: Words
    setter: Kernel


@inline
def of_place(r: Routes, place: int, field: int) -> int:
    """A field of a place's row."""
    return r.places[r.places[place] + field]


@inline
def of_mover(r: Routes, mover: int, field: int) -> int:
    """A field of a mover's row."""
    return r.movers[r.movers[mover] + field]


@inline
def end_of(r: Routes, effects: Words, move: int) -> int:
    """The place that a move reaches, given `w.add`; or that it leaves, given `w.delete`."""
    return r.roles[effects[effects[move]]]


@inline
def is_move(r: Routes, action: int) -> int:
    """Whether an action takes a mover to a place."""
    return r.w.add[action] != r.w.add[action + 1] and end_of(r, r.w.add, action) < DERIVED


@inline
def price_of(w: Workspace, action: int) -> int:
    """An action's cost in finer units, so that even a free one is not taken for nothing."""
    return (cost_of(w, action) if w.weighted else w.sizes.least_cost) << w.finer or 1


@inline
def drain_of(r: Routes, move: int) -> int:
    """What a move takes from its tank. A lift, say, takes nothing."""
    return r.sets[move] != r.sets[move + 1] and -stored(r.sums, r.sums[r.sets[r.sets[move]]])


def find_routes(r: Routes) -> "Routine":
    """The routine of a `Routes`."""
    while True:
        while not explore(r):
            yield
        yield FOUND


@kernel
def set_out(r: Routes, source: int, target: int) -> None:
    """Prepare to explore from `source` to `target`."""
    distance = r.distance
    for place in range(r.place_count):
        distance[place] = INFINITE
    distance[source] = 0
    r.drained[source if r.full_tank else 0] = 0
    r.w.queue[0] = source
    r.w.fuel -= 30 + (r.place_count >> 2)
    r.frontier = 1
    r.target = target
    r.row = -1


@kernel
def find_row(r: Routes, source: int, mover: int) -> int:
    """Where the lengths from `source` begin. If -1, call the part and ask again."""
    tag = 0
    for i in range(r.movers[mover] + GATES, r.movers[mover + 1]):
        tag = 3 * tag + holds(r.state, r.movers[i]) & 0x7FFF
    tag |= source << 16 | r.thrifty << 15
    tags = r.tags
    for i in range(r.rows):
        if tags[i] == tag:
            return i * r.columns
    set_out(r, source, NOWHERE)
    r.oldest = (r.oldest or r.rows) - 1
    tags[r.oldest] = -1
    r.tag = tag
    r.row = r.oldest * r.columns
    for i in range(r.row, r.row + r.columns):
        r.lengths[i] = INFINITE
    return -1


@kernel
def read_tanks(r: Routes, state: Words, level: int) -> None:
    """Bring the tests on the tanks up to date, after filling them to `level` unless that is 0."""
    w = r.w
    for mover in range(r.mover_count):
        tank = of_mover(r, mover, TANK)
        if tank:
            r.setter(w.model, state, tank - w.width >> 1, level or stored(state, tank))


@kernel
def bar_moves(r: Routes) -> None:
    """Keep search from moving, until `lift_bars`."""
    w = r.w
    places = r.places
    w.barred |= 1
    for place in range(r.place_count):
        i = places[place] + MOVES
        while i != places[place + 1]:
            for move in range(places[i], places[i + 1]):
                if w.needs[move] != AVOIDED:
                    w.needs[move] = PROTECTED
            i += 2
    w.fuel -= w.actions >> 2


@kernel
def explore(r: Routes) -> int:
    """Go on from `set_out` until the fuel is spent. True when finished."""
    w = r.w
    distance = r.distance
    keys = r.distance
    if r.thrifty:
        keys = r.drained
    queue = w.queue
    places = r.places
    while r.frontier:
        if w.fuel <= 0:
            return False
        at = 0
        least = INFINITE
        for i in range(r.frontier):
            if keys[queue[i]] < least:
                least = keys[queue[i]]
                at = i
        if r.target != NOWHERE and distance[r.target] != INFINITE and keys[r.target] <= least:
            break
        place = queue[at]
        least = distance[place]
        r.frontier -= 1
        queue[at] = queue[r.frontier]
        w.fuel -= 4 + (r.frontier >> 2)
        at = places[place]
        if r.row >= 0 and (places[at + COLUMN] or holds(w.goal, places[at + FACT])):
            i = r.row + places[at + COLUMN]
            r.lengths[i] = least
            if of_mover(r, places[at + MOVER], TANK):
                r.losses[i] = r.drained[place]
        at += MOVES
        while at != places[place + 1]:
            w.fuel -= places[at + 1] - places[at]
            for move in range(places[at], places[at + 1]):
                total = price_of(w, move)
                total = plus(least, total)
                if total < distance[end_of(r, w.add, move)] + r.trades or r.thrifty:
                    _reach(r, place, move, total)
            at += 2
    if r.row >= 0:
        r.tags[r.oldest] = r.tag
    return True


@kernel
def _reach(r: Routes, place: int, move: int, total: int) -> None:
    # Take a move that would improve a route, if it is open.
    w = r.w
    w.fuel -= 6
    if w.needs[move] == AVOIDED:
        return
    for i in range(w.pre[move], w.pre[move + 1]):
        fact = w.pre[i]
        if r.roles[fact] == ORDINARY and not holds(r.state, fact):
            return
    end = end_of(r, w.add, move)
    drain = 0
    if of_mover(r, of_place(r, place, MOVER), TANK):
        drain = r.drained[place] + drain_of(r, move)
        drain = drain if drain < BIAS else BIAS - 1
    if r.distance[end] == INFINITE:
        if total == INFINITE:
            return
        w.queue[r.frontier] = end
        r.frontier += 1
    elif r.trades:
        gain = r.distance[end] - total
        saving = r.drained[end] - drain
        if (saving or gain if r.thrifty else gain or saving) <= 0:
            return
    r.distance[end] = total
    r.drained[end if r.full_tank else 0] = drain
    w.marks[end] = move
