"""Retrieval of per-goal cases: find objects for the variables that make Wf the goal and Wi true.

The store keeps its records sorted by key, and each knows how many bytes it shares with the one
before. So they form a trie, which is searched depth first: an atom that several cases begin
with is tested once. docs/pack-format.md describes the atoms, terms and steps.
"""

from array import array

from caseplan.compat import const, micropython, ptr8, ptr16, ptr32, words
from caseplan.planning.tables import GOAL_ATOMS, GOAL_STEPS
from caseplan.planning.task import run

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from caseplan.memory.store import Store
    from caseplan.pack import Pack
    from caseplan.planning.task import Task

_SHARED = const(2)  # fields of a record
_KEY_LENGTH = const(8)
_GROUND = const(0x80)  # in an atom's first byte
_FRESH = const(0x80)  # in a term: the next variable, and the kinds of object it may be
_OBJECTS = const(32)  # terms from here up to _FRESH are objects; those below are variables
_GAP_BYTE = const(0xFF)
_GAP = const(0xFFFF)

_PATIENCE = const(12000)  # the most work for one retrieval
_GUARD_PENALTY = const(4)  # in steps, for each protected fact that a case destroys
_GAP_PENALTY = const(2)
_ALL = const(25)  # more steps than any case has
_ONLY_TEST = const(2)  # for `gaps`: whether the case at _RECORD matches is all that is asked

# The matcher's numbers are in one array, which a kernel reads far faster than attributes.
# Where a walk stopped; _TOP is 0 if none is under way:
_RECORD = const(0)
_AT = const(1)
_FREE = const(2)
_TOP = const(3)
_TOO_LONG = const(4)
_WORK = const(5)
_BAND = const(6)
_BACKWARDS = const(7)
_BASE = const(8)  # where the state begins in its buffer
# The best case so far:
_BEST = const(9)
_LENGTH = const(10)
_COST = const(11)
_BEATEN = const(12)  # the length from which no case can beat it
_VERDICT = const(13)
# Constants:
_STRIDE = const(14)
_SPARE = const(15)  # a word of the index that holds the goal
_KEY_AT = const(16)
_FACTS = const(17)
_FIRST_OBJECT = const(18)
_OBJECT_COUNT = const(19)
_MEAN_COST = const(20)
_WEIGHTED = const(21)
_FRAMES = const(22)  # the walk's stack follows

# What `retrieve` answers. chain.py has the same.
_BUSY = const(0)
_NOTHING = const(1)
_GAPPED = const(2)
_HARMFUL = const(3)  # a case without gaps that destroys a fact of the guard
_CLEAN = const(4)


class Matcher:
    """Finds the cheapest case for one fact."""

    def __init__(self, task: "Task", store: "Store", pack: "Pack", stride: int) -> None:
        index = pack.read_words(b"INDX")  # (predicate, position, object): its atoms
        kinds = pack.read(b"KIND")  # each word's kind, as a bit
        bound = words(_FRESH)  # the word that each term stands for
        for term in range(_OBJECTS, _FRESH):
            bound[term] = task.first_object + term - _OBJECTS
        slate = self.slate = array("i", range(_FRAMES + 4 * GOAL_ATOMS + 4))
        slate[_STRIDE] = stride
        slate[_SPARE] = len(index) - 1
        slate[_KEY_AT] = store.key_at
        slate[_FACTS] = task.facts
        slate[_FIRST_OBJECT] = task.first_object
        slate[_OBJECT_COUNT] = task.objects
        slate[_MEAN_COST] = task.mean_cost if task.weighted else 1
        slate[_WEIGHTED] = task.weighted
        steps = words(GOAL_STEPS)  # the candidate being weighed
        script = self.script = words(GOAL_STEPS)  # the best one's steps
        outcome = words(task.width)  # and the state that they lead to

        self.walking: list[Any] = [
            store.data, task.state, task, store,
            index, task.terms, task.symbols, bound, kinds, slate,
        ]  # fmt: skip
        self.weighing = (
            task, store.data, task.schemas, task.arguments, task.symbols, task.costs, bound, slate,
            steps, task.state, task.trial, script, outcome,
        )  # fmt: skip
        self.committing = (task, slate, script, outcome, task.plan, task.state, task.most_steps)
        self.start()

    def start(self) -> None:
        """Begin on a problem, and abandon any retrieval that is under way."""
        slate = self.slate
        slate[_TOP] = slate[_BACKWARDS] = slate[_BASE] = 0

    def record(self) -> int:
        """The offset of the case last retrieved, or -1."""
        return self.slate[_BEST] if self.slate[_LENGTH] else -1

    def length(self) -> int:
        """Its steps, which are in `script`."""
        return self.slate[_LENGTH]

    def accepts(
        self, data: bytearray, record: int, goal: int, states: "array[int]", at: int
    ) -> bool:
        """Whether the case at `record` is retrievable for `goal` from the state at `states[at]`."""
        walking = self.walking
        task = walking[2]
        walking[0] = data
        walking[1] = states
        slate = self.slate
        slate[_TOP] = 0
        slate[_BACKWARDS] = 1
        slate[_BASE] = at
        slate[_RECORD] = record
        fuel = task.fuel
        task.fuel = _PATIENCE
        verdict = self.retrieve(goal, None, _ONLY_TEST)
        task.fuel += fuel - _PATIENCE
        walking[0] = walking[3].data
        walking[1] = task.state
        slate[_BASE] = 0
        return verdict == _CLEAN

    @micropython.viper
    def retrieve(self, goal: int, guard: object, gaps: int) -> int:
        """Look for `goal` from `task.state`, sparing `guard`. `gaps` admits abstract cases.

        Answers _BUSY once the fuel is spent: ask the same again.
        """
        data_, state_, task, store, index_, terms_, symbols_, bound_, kinds_, slate_ = self.walking
        data = ptr8(data_)
        state = ptr16(state_)
        index = ptr16(index_)
        terms = ptr16(terms_)
        symbols = ptr16(symbols_)
        bound = ptr16(bound_)
        kinds = ptr8(kinds_)
        slate = ptr32(slate_)
        key_at = slate[_KEY_AT]
        base = slate[_BASE]
        facts = slate[_FACTS]
        first_object = slate[_FIRST_OBJECT]
        objects = slate[_OBJECT_COUNT]

        # Where the walk stands: the first `at` bytes of `record`'s key hold, with `free`
        # variables bound. The frames below `top` can each try another atom. Cases of `too_long`
        # steps or more cannot beat the best so far.
        record = slate[_RECORD]
        at = slate[_AT]
        free = slate[_FREE]
        top = slate[_TOP]
        band = slate[_BAND]  # the most steps of a case in this walk
        too_long = slate[_TOO_LONG]
        work = slate[_WORK]
        end = record + 1 if gaps == _ONLY_TEST else int(store.end)
        if not top:
            band = _ALL
            if gaps != _ONLY_TEST:
                record = 0
                band = slate[_STRIDE]
            at = 0
            free = 0
            top = _FRAMES
            too_long = band + 1
            work = 0
            slate[_LENGTH] = 0
            slate[_COST] = 0x3FFFFFFF
            slate[_BEATEN] = _ALL
            slate[_VERDICT] = _NOTHING
            # Ties go each way in turn, which spreads the work over interchangeable objects.
            slate[_BACKWARDS] ^= 1
        way = 1 - 2 * slate[_BACKWARDS]
        fuel = int(task.fuel) + work
        limit = fuel if fuel < _PATIENCE else _PATIENCE

        while True:
            if top == _FRAMES and record >= end:
                # Walk again for longer cases, unless the best so far rules them out.
                too_long = slate[_BEATEN]
                if band + 1 >= too_long or band >= _ALL - 1 or not end:
                    break
                band += slate[_STRIDE]
                too_long = too_long if too_long <= band else band + 1
                record = 0
            skip = 256  # pass over the records that share this many bytes
            owner = record
            cursor = 0
            stop = 0
            if record >= end or (at and data[record + _SHARED] < at and slate[top - 4] != record):
                # Nothing more lies under this node: go back to the atom above it.
                top -= 4
                owner = slate[top]
                at = slate[top + 1] & 255
                free = slate[top + 1] >> 8
                cursor = slate[top + 2]
                stop = slate[top + 3]
                i = owner
                while cursor != stop and data[i + key_at + data[i + _KEY_LENGTH]] >= too_long:
                    i += data[i] | data[i + 1] << 8
                    if i >= record:
                        cursor = stop  # no case under it could still win
                if cursor == stop:
                    continue
                skip = 0
            elif work >= limit:
                break
            else:
                key = record + key_at
                size = data[record + _KEY_LENGTH]
                work += 2
                if data[key + size] >= too_long:
                    pass
                elif at == size:
                    if gaps == _ONLY_TEST:
                        task.fuel = fuel - work
                        return _CLEAN
                    if data[key + size] + slate[_STRIDE] > band or band == _ALL:
                        work += 200 + 20 * data[key + size]
                        self._weigh(record, goal, guard, gaps)
                        if slate[_BEATEN] < too_long:
                            too_long = slate[_BEATEN]
                elif data[key + at] & _GROUND:
                    atom = (data[key + at] ^ _GROUND) << 8 | data[key + at + 1]
                    skip = at + 2
                    if at:
                        holds = state[base + (atom >> 4)] >> (atom & 15) & 1
                    else:
                        holds = int(atom == goal)
                    if holds:
                        slate[top] = record
                        slate[top + 1] = at
                        slate[top + 2] = 0
                        slate[top + 3] = 0
                        top += 4
                        at = skip
                        continue
                else:
                    # The atoms that could match: the shortest row that a bound term selects.
                    key += at
                    arity = symbols[3 * data[key]]
                    row = symbols[3 * data[key] + 1]
                    skip = at + 1 + arity
                    cursor = index[row]
                    stop = index[row + 1]
                    row += 1 - first_object
                    while arity:
                        arity -= 1
                        key += 1
                        term = data[key]
                        if term < free or (term >= _OBJECTS and term < _FRESH):
                            i = row + bound[term]
                            if index[i + 1] - index[i] < stop - cursor:
                                cursor = index[i]
                                stop = index[i + 1]
                        row += objects
                    if not at:
                        cursor = slate[_SPARE]
                        index[cursor] = goal
                        stop = cursor + 1
                    work += 8 + stop - cursor
                    if way < 0:
                        i = cursor
                        cursor = stop - 1
                        stop = i - 1

            while cursor != stop:
                atom = index[cursor]
                cursor += way
                if at and atom < facts and not state[base + (atom >> 4)] >> (atom & 15) & 1:
                    continue
                key = owner + key_at + at
                i = terms[atom]
                if terms[i] != data[key]:
                    continue
                last = terms[atom + 1] - 1
                fresh = free
                work += 4
                while i < last:
                    i += 1
                    key += 1
                    term = data[key]
                    if term & _FRESH:
                        if not kinds[terms[i]] & term:
                            break
                        bound[fresh] = terms[i]
                        fresh += 1
                    elif bound[term] != terms[i]:
                        break
                else:
                    slate[top] = owner
                    slate[top + 1] = at | free << 8
                    slate[top + 2] = cursor if fresh > free else stop
                    slate[top + 3] = stop
                    top += 4
                    at = key + 1 - owner - key_at
                    free = fresh
                    record = owner
                    skip = 0
                    break

            while skip:
                record += data[record] | data[record + 1] << 8
                work += 1
                if record >= end or data[record + _SHARED] < skip:
                    break

        task.fuel = fuel - work
        if work >= _PATIENCE or (top == _FRAMES and record >= end):
            slate[_TOP] = 0
            return slate[_VERDICT]
        slate[_RECORD] = record
        slate[_AT] = at
        slate[_FREE] = free
        slate[_TOP] = top
        slate[_TOO_LONG] = too_long
        slate[_WORK] = work
        slate[_BAND] = band
        return _BUSY

    @micropython.viper
    def _weigh(self, record: int, goal: int, guard: ptr16, gapped: int) -> object:
        # Instantiate a matched case and simulate it, and keep it if it is the best so far.
        (
            task, data_, schemas_, arguments_, symbols_, costs_, bound_, slate_,
            steps_, state_, trial_, script_, outcome_,
        ) = self.weighing  # fmt: skip
        data = ptr8(data_)
        schemas = ptr16(schemas_)
        arguments = ptr8(arguments_)
        bound = ptr16(bound_)
        steps = ptr16(steps_)
        symbols = ptr16(symbols_)
        costs = ptr16(costs_)
        slate = ptr32(slate_)
        weighted = slate[_WEIGHTED]
        first_object = slate[_FIRST_OBJECT]
        at = record + slate[_KEY_AT]
        ground = data[at] & _GROUND
        at += data[record + _KEY_LENGTH]
        end = record + (data[record] | data[record + 1] << 8)
        detailed = data[at]  # steps in the case before it was abstracted
        gaps = 0
        cost = 0
        at += 1
        count = 0
        while at < end:
            symbol = data[at]
            at += 1
            action = _GAP
            if symbol == _GAP_BYTE:
                if not gapped:
                    return
                gaps += 1
            elif ground:
                action = (symbol & 63) << 8 | data[at]
                at += 1
            else:
                # A schema's actions are sorted by their arguments.
                symbol &= 63
                arity = symbols[3 * symbol]
                low = schemas[2 * symbol]
                high = schemas[2 * symbol + 2]
                rows = schemas[2 * symbol + 1] - low * arity
                while True:
                    if low >= high:
                        return
                    action = low + high >> 1
                    row = rows + action * arity
                    i = 0
                    order = 0
                    while i < arity and not order:
                        order = first_object + arguments[row + i] - bound[data[at + i]]
                        i += 1
                    if not order:
                        break
                    if order < 0:
                        low = action + 1
                    else:
                        high = action
                at += arity
            if action != _GAP:
                cost += costs[action] if weighted else 1
                if cost >= slate[_COST]:
                    return
            steps[count] = action
            count += 1

        extra = detailed - count + gaps + _GAP_PENALTY if gaps else 0  # in steps
        mean = slate[_MEAN_COST]
        cost += extra * mean
        if cost >= slate[_COST]:
            return
        width = (slate[_FACTS] >> 4) + 1
        trial = ptr16(trial_)
        if not gaps:
            source = ptr16(state_)
            for i in range(width):
                trial[i] = source[i]
            if int(run(task, trial_, steps_, 0, count)) < count:
                return
            if not trial[goal >> 4] >> (goal & 15) & 1:
                return
            for i in range(width):
                lost = guard[i] & (trial[i] ^ 0xFFFF)
                while lost:
                    lost &= lost - 1
                    extra += _GUARD_PENALTY
            cost += extra * mean
            if cost >= slate[_COST]:
                return
        too_long = count - gaps + extra
        if weighted:
            # A longer case may be cheaper: allow one more step, and more if these are dear.
            too_long = cost // mean if cost > (too_long + 2) * mean else too_long + 2
        source = ptr16(outcome_)
        for i in range(width):
            source[i] = trial[i]
        source = ptr16(script_)
        for i in range(count):
            source[i] = steps[i]
        slate[_BEST] = record
        slate[_LENGTH] = count
        slate[_COST] = cost
        slate[_BEATEN] = too_long
        slate[_VERDICT] = _GAPPED if gaps else _HARMFUL if extra else _CLEAN

    @micropython.viper
    def commit(self) -> bool:
        """Append the best case, which has no gaps, to the plan. False if there is no room."""
        task, slate_, script, outcome, plan, state, most_steps = self.committing
        slate = ptr32(slate_)
        length = int(task.length)
        if length + slate[_LENGTH] > int(most_steps):
            return False
        target = ptr16(plan)
        source = ptr16(script)
        for i in range(slate[_LENGTH]):
            target[length + i] = source[i]
        task.length = length + slate[_LENGTH]
        target = ptr16(state)
        source = ptr16(outcome)
        for i in range((slate[_FACTS] >> 4) + 1):
            target[i] = source[i]
        return True
