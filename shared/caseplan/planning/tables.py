"""The compiled domain, as the pack holds it (docs/pack-format.md).

Most tables are lists of lists in one array of words. Row `r` of `table` is
`table[table[r]:table[r + 1]]`: the offsets come first and the rows follow.

Numbering:
- Words are the names: action schemas, predicates that change, their negations, constant
  predicates, then objects.
- Atoms are the facts, the negations of those that a condition needs false, then constant atoms.
  The first two groups make up a state, which is a set of bits.
- Operators are the ground actions, then their conditional effects, called rules.
"""

from caseplan.compat import const

TYPE_CHECKING = False
if TYPE_CHECKING:
    from caseplan.pack import Pack

# What a pack's cases are.
WHOLE_PLANS = const(0)
GROUND_GOALS = const(1)
LIFTED_GOALS = const(2)

MOST_ARGUMENTS = const(16)

# The most that a case can hold.
PLAN_STEPS = const(255)
GOAL_STEPS = const(24)
GOAL_ATOMS = const(40)  # in Wf and Wi together


class Tables:
    """The read-only part of a planner."""

    def __init__(self, pack: "Pack") -> None:
        read = pack.read_words
        sizes = read(b"SIZE")
        if len(sizes) != 13:
            raise pack.damaged("section SIZE has a wrong size")
        (
            self.positives,
            self.facts,
            self.atoms,
            self.actions,
            self.operators,
            self.first_predicate,
            self.first_negation,
            self.first_constant,
            self.first_object,
            self.objects,
            self.groups,
            self.least_cost,
            self.mean_cost,
        ) = sizes
        self.width = self.facts // 16 + 1  # words in a state

        self.pre = read(b"PREC")  # operator: the facts it needs
        self.add = read(b"ADDS")
        self.delete = read(b"DELS")
        # Fact: the operators that need it; last, those that need none. `users` has the offsets of
        # the rows in `hops`. Each byte is added to the operator before, and a 255 names none.
        self.users = read(b"USER")
        self.hops = pack.read(b"HOPS")
        self.makers = read(b"MAKE")  # fact: the operators that add it, or none; a help only
        self.rules = read(b"RULE")  # each action's first rule; then each rule's action
        self.costs = read(b"COST")  # empty if every action costs `least_cost`
        self.twins = read(b"TWIN")  # the fact that each negation negates
        self.mutexes = read(b"MUTX")  # group: facts of which at most one holds
        # Fact: the facts that are false whenever it has just been added. Facts may share a row,
        # so each has a start and an end.
        self.after = read(b"AFTR")
        self.ranks = read(b"RANK")  # twice a fact's causal rank, plus 1 if actions share it

        self.terms = read(b"TERM")  # atom: its words
        self.symbols = read(b"SYMB")  # per schema or predicate: arity, index row, first type
        self.slots = read(b"HASH")  # the facts, by the hash of their spelling
        self.schemas = read(b"ACTS")  # each one's first action, and where its arguments begin
        # Each action's objects: a byte apiece, or two if there are more than 256.
        self.arguments = pack.read(b"ARGS")

        # For the kernels, in which len() is slow.
        self.weighted = len(self.costs)
        self.slot_count = len(self.slots)


class Strategy:
    """How to plan in this domain, as training found it."""

    def __init__(self, pack: "Pack") -> None:
        settings = pack.read_words(b"PLAN")
        if len(settings) != 11:
            raise pack.damaged("section PLAN has a wrong size")
        (
            self.kind,  # of the cases
            self.reach,  # the farthest that a whole-plan case is retrieved from, in facts
            self.stride,  # per-goal cases are tried in bands of this many steps, shortest first
            self.polish,  # the passes that follow planning from cases
            self.search_polish,  # and those that follow search
            self.search_agenda,  # whether search takes the goals one at a time
            self.search_gaps,  # whether it then splits each into a gap and an achiever
            self.gaps,  # and whether planning from cases does, when no case fits
            self.lookahead,
            self.most_steps,
            self.arena_words,
        ) = settings
