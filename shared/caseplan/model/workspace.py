"""What all parts of a planner share: the pack's tables, the problem, and scratch memory.

Most tables are lists of lists in one array of words. Row `r` of `table` is
`table[table[r]:table[r + 1]]`: the offsets come first and the rows follow.
docs/pack-format.md says how names, atoms and operators are numbered.
"""

from caseplan.compat import array, const, words
from caseplan.frame import Bytes, Frame, Ints, Kernel, Words, inline

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from caseplan.pack import Pack

MOST_ARGUMENTS = const(16)
GAP = const(0xFFFF)  # the paper's pln, among steps

# In `needs`, where they are more preconditions than any operator has.
PROTECTED = const(254)  # barred for one search
AVOIDED = const(255)  # barred by the caller

UNLIMITED = const(0x1FFFFFFF)  # work


class Workspace(Frame):
    """One for each planner."""

    fuel: int  # work left in this slice; a unit is about one pass of an inner loop
    allowance: int  # with `fuel`, the work left for the part that is running
    length: int  # of the plan so far
    most_steps: int
    width: int  # words in a set of facts
    size: int  # words in a state of this problem: its facts, and then its numbers
    fluents: int
    facts: int  # bits in a set, negations included
    actions: int
    operators: int  # the actions, and then their conditional effects
    weighted: int  # whether actions differ in cost
    wide: int  # whether a cost takes two words: see costs.py
    finer: int  # bits to add to a cost, so that a free step can count for less than any other
    varies: int  # whether a cost may change along a plan
    timed: int  # whether steps have start times: see schedule/
    negatives: int  # whether `forbidden` holds any fact
    barred: int  # which bars `needs` may hold: 1 for PROTECTED, 2 for AVOIDED
    arena_words: int
    peak: int  # of them, that the last proof of optimality took

    # The tables that are read at every step.
    pre: Words  # operator: the facts it needs
    add: Words
    delete: Words
    needs: Bytes  # each operator's count of preconditions, or a bar
    costs: Words  # empty unless `weighted`

    # The problem, and the plan that is being made for it.
    initial: Words
    origin: Words  # where cases begin: `initial`, unless they are skeletons (routes/skeleton.py)
    goal: Words
    forbidden: Words  # negative goals on facts that have no negation
    plan: Words
    state: Words  # where `plan` leads
    target: Words  # what the part that is called next must bring about

    # Scratch. A part may use these until it calls another, or answers.
    trial: Words  # a state
    marks: Words  # a word for each fact, and one more
    queue: Words  # likewise
    integers: Ints  # as many as any part has asked for: see `widen`
    arena: Words

    nothing: Words  # the empty set
    rules: Words  # each action's first conditional effect; then each effect's action
    twins: Words  # the fact that each negation negates
    makers: Words  # fact: the operators that add it, or none; a help only
    ranks: Words  # twice a fact's causal rank, plus 1 if actions share it
    after: Words  # fact: a start and an end of the facts that are false when it has just been added
    terms: Words  # atom: its names
    symbols: Words  # for each schema and predicate: see `arity`
    schemas: Words  # each one's first action, and where its arguments begin
    arguments: Bytes  # each action's objects: a byte apiece, or two if there are more than 256

    # What actions do and cost depends on the pack: see `run` and `cost` in actions.py.
    runner: Kernel
    pricer: Kernel
    quoter: Kernel  # an action's cost in a state, if that `varies`
    sorter: Kernel  # puts the steps that have just been priced in order, if they are `timed`
    model: Frame
    payer: Frame  # for `pricer` and `sorter`

    sizes: "Sizes"
    shut_gates: "Callable[[], None] | None"  # bars what edits have closed: see field/edits.py
    observer: "Callable[[int, int, int], Any] | None"  # see events.py


class Sizes(Frame):
    """The rest of the section SIZE."""

    positives: int  # facts, without the negations
    negations: int
    atoms: int  # facts, negations and constant atoms
    first_predicate: int  # among the names, which begin with the action schemas
    first_negation: int
    first_constant: int
    first_object: int
    objects: int
    groups: int  # of facts that exclude each other
    least_cost: int
    mean_cost: int


@inline
def arity(symbols: Words, symbol: int) -> int:
    """The number of arguments of a schema or a predicate."""
    return symbols[3 * symbol]


@inline
def first_action(schemas: Words, schema: int) -> int:
    """A schema's actions end where those of the next begin."""
    return schemas[2 * schema]


@inline
def first_argument(schemas: Words, schema: int) -> int:
    """Where the objects of a schema's first action are in `arguments`."""
    return schemas[2 * schema + 1]


@inline
def allow(w: Workspace, work: int) -> None:
    """Give the next part this much work, however it is sliced."""
    w.allowance = work - w.fuel


@inline
def work_left(w: Workspace) -> int:
    """How much of that work is still to do."""
    return w.allowance + w.fuel


@inline
def spent(w: Workspace) -> bool:
    """Whether that work has been done."""
    return work_left(w) <= 0


def widen(w: Workspace, count: int) -> None:
    """At load, have `w.integers` hold at least so many."""
    if count > len(w.integers or ()):
        w.integers = array("i", range(count))


def load_workspace(pack: "Pack", sizes: Words, fluents: int) -> Workspace:
    """Read the tables, and make the buffers whose size they decide. `sizes` is the section SIZE."""
    w = Workspace()
    s = w.sizes = Sizes()
    s.positives, w.facts, s.atoms, w.actions, w.operators, s.first_predicate = sizes[:6]
    s.first_negation, s.first_constant, s.first_object, s.objects = sizes[6:10]
    s.groups, s.least_cost, s.mean_cost = sizes[10:]
    read = pack.read_words
    w.pre = read(b"PREC")
    w.add = read(b"ADDS")
    w.delete = read(b"DELS")
    w.costs = read(b"COST")
    w.rules = read(b"RULE")
    w.twins = read(b"TWIN")
    w.makers = read(b"MAKE")
    w.ranks = read(b"RANK")
    w.after = read(b"AFTR")
    w.terms = read(b"TERM")
    w.symbols = read(b"SYMB")
    w.schemas = read(b"ACTS")
    w.arguments = pack.read(b"ARGS")
    w.weighted = len(w.costs)
    w.wide = w.weighted >= 2 * w.operators + 2
    w.finer = 0 if w.wide else 3
    if w.wide:
        s.mean_cost = w.costs[-2] | w.costs[-1] << 16 & 0x3FFFFFFF
    s.negations = len(w.twins)

    width = w.width = w.facts // 16 + 1
    w.fluents = fluents
    size = w.size = width + 3 * fluents  # the most that it is: see numbers.py
    w.needs = bytearray(w.operators)
    w.barred = 3
    w.initial = words(size)
    w.state = words(size)
    w.trial = words(size)
    w.goal = words(width)
    w.forbidden = words(width)
    w.target = words(width)
    w.nothing = words(width)
    w.marks = words(w.facts + 1)
    w.queue = words(w.facts + 1)
    return w
