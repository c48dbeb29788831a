"""The problem at hand: its states, its plan so far, and what actions do to them."""

from caseplan.compat import const, micropython, ptr8, ptr16, words
from caseplan.planning.tables import Tables

TYPE_CHECKING = False
if TYPE_CHECKING:
    from array import array

    from caseplan.pack import Pack

# What a resumable part of the planner answers when it is stepped.
RUNNING = const(0)
FOUND = const(1)
EXHAUSTED = const(2)  # no plan leads from where it started to what it was asked for
FULL = const(3)  # the arena, the plan buffer or the allowed expansions ran out
IMPOSSIBLE = const(4)  # the problem's own goal cannot be reached

GAP = const(0xFFFF)  # the paper's pln, among steps

# In `needs`, where they are more preconditions than any operator has.
PROTECTED = const(254)  # barred for one search
AVOIDED = const(255)  # barred by the caller


@micropython.viper
def copy(target: ptr16, source: ptr16, count: int) -> object:
    """Copy `count` words."""
    while count:
        count -= 1
        target[count] = source[count]


@micropython.viper
def fill(target: ptr16, value: int, count: int) -> object:
    """Set `count` words."""
    while count:
        count -= 1
        target[count] = value


@micropython.viper
def missing(wanted: ptr16, state: ptr16, width: int) -> int:
    """Count the facts of `wanted` that `state` lacks."""
    count = 0
    while width:
        width -= 1
        bits = wanted[width] & (state[width] ^ 0xFFFF)
        while bits:
            bits &= bits - 1
            count += 1
    return count


def holds(state: "array[int]", fact: int) -> int:
    """Whether `fact` is in `state`."""
    return state[fact >> 4] >> (fact & 15) & 1


def include(state: "array[int]", fact: int) -> None:
    """Put `fact` into `state`."""
    state[fact >> 4] |= 1 << (fact & 15)


class Task(Tables):
    """The tables, and the buffers that every part of the planner shares."""

    def __init__(self, pack: "Pack", most_steps: int, arena_words: int) -> None:
        self.arena = words(arena_words)  # used in turn by search, polishing and learning
        self.arena_words = arena_words
        self.plan = words(most_steps)
        self.most_steps = most_steps
        super().__init__(pack)
        width = self.width
        self.initial = words(width)
        self.goal = words(width)
        self.forbidden = words(width)  # negative goals on facts that have no negation
        self.negatives = 0  # how many of those there are
        self.state = words(width)  # where the plan so far leads
        self.trial = words(width)  # scratch, valid within one part's turn
        self.before = words(width)  # the state that an action's rules are tested on
        self.needs = bytearray(self.operators)  # each operator's preconditions, or a bar
        rules = self.rules if self.operators > self.actions else None
        self.running = (self.pre, self.add, self.delete, self.needs, self.actions, rules)
        self.barred = True  # whether `needs` may hold one
        self.length = 0  # of the plan so far
        self.fuel = 0  # work left in this slice; a unit is about one pass of an inner loop

    @micropython.viper
    def allow(self, barred: int) -> object:
        """Lift the bars up to `barred`, by counting each operator's preconditions again."""
        needs = ptr8(self.needs)
        pre = ptr16(self.pre)
        for operator in range(int(self.operators)):
            if needs[operator] <= barred:
                count = pre[operator + 1] - pre[operator]
                needs[operator] = count if count else 1
        self.barred = barred != AVOIDED

    @micropython.viper
    def protect(self, facts: ptr16) -> object:
        """Bar the operators that delete one of `facts`."""
        needs = ptr8(self.needs)
        delete = ptr16(self.delete)
        for operator in range(int(self.operators)):
            for i in range(delete[operator], delete[operator + 1]):
                if facts[delete[i] >> 4] >> (delete[i] & 15) & 1 and needs[operator] != AVOIDED:
                    needs[operator] = PROTECTED
        self.barred = True
        self.fuel = int(self.fuel) - 5 * int(self.operators)

    def action_of(self, operator: int) -> int:
        """The action that an operator is, or is a rule of."""
        return operator if operator < self.actions else self.rules[operator + 1]

    def reached(self, state: "array[int]") -> bool:
        """Whether `state` meets the problem's goal."""
        width = self.width
        negatives = self.negatives
        if missing(self.goal, state, width):
            return False
        return not negatives or missing(self.forbidden, state, width) == negatives

    @micropython.viper
    def run(self, state: ptr16, steps: ptr16, at: int, end: int) -> int:
        """Apply `steps[at:end]` to `state`. Return the index of the first that cannot be."""
        pre_, add_, delete_, needs_, actions_, rules_ = self.running
        pre = ptr16(pre_)
        add = ptr16(add_)
        delete = ptr16(delete_)
        needs = ptr8(needs_)
        actions = int(actions_)
        conditional = bool(rules_)
        while at < end:
            operator = steps[at]
            if operator >= actions or needs[operator] >= PROTECTED:
                break
            rule = 0
            last_rule = 0
            tested = state
            if conditional:
                rules = ptr16(rules_)
                rule = rules[operator]
                last_rule = rules[operator + 1]
                tested = ptr16(self.before)
                for i in range(int(self.width)):
                    tested[i] = state[i]
            # The action, then its rules. Those that delete come first, so that an add wins.
            while True:
                i = pre[operator]
                stop = pre[operator + 1]
                while i < stop:
                    fact = pre[i]
                    if not tested[fact >> 4] >> (fact & 15) & 1:
                        break
                    i += 1
                if i >= stop:
                    i = delete[operator]
                    stop = delete[operator + 1]
                    while i < stop:
                        fact = delete[i]
                        word = fact >> 4
                        state[word] = state[word] & (0xFFFF ^ 1 << (fact & 15))
                        i += 1
                    i = add[operator]
                    stop = add[operator + 1]
                    while i < stop:
                        fact = add[i]
                        word = fact >> 4
                        state[word] = state[word] | 1 << (fact & 15)
                        i += 1
                elif operator < actions:
                    return at
                if rule >= last_rule:
                    break
                operator = rule
                rule += 1
            at += 1
        return at

    @micropython.viper
    def regress(self, condition: ptr16, operator: int) -> int:
        """Turn `condition` into what must hold before `operator`. Count the facts it supplies."""
        supplied = 0
        table = ptr16(self.add)
        for i in range(table[operator], table[operator + 1]):
            word = table[i] >> 4
            bit = 1 << (table[i] & 15)
            if condition[word] & bit:
                condition[word] = condition[word] ^ bit
                supplied += 1
        table = ptr16(self.pre)
        for i in range(table[operator], table[operator + 1]):
            word = table[i] >> 4
            condition[word] = condition[word] | 1 << (table[i] & 15)
        return supplied

    @micropython.viper
    def cost(self, steps: ptr16, count: int) -> int:
        """The cost of the actions among the first `count` steps."""
        costs = ptr16(self.costs)
        weighted = int(self.weighted)
        least = int(self.least_cost)
        total = 0
        for i in range(count):
            if steps[i] != GAP:
                total += costs[steps[i]] if weighted else least
        return total


# For inner loops. A method is looked for among all of a task's attributes first, which is slow.
run = Task.run
