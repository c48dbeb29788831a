"""Retrieval of per-goal cases: find objects for the variables that make Wf the goal and Wi true.

The store keeps its records sorted by key, and each knows how many bytes it shares with the one
before. So they form a trie, which is searched depth first: an atom that several cases begin
with is tested once. docs/pack-format.md describes the atoms, terms and steps.
"""

from array import array

from caseplan.compat import const, micropython, ptr8, ptr16, ptr32, words
from caseplan.planning.tables import GOAL_ATOMS, GOAL_STEPS
from caseplan.planning.task import copy

TYPE_CHECKING = False
if TYPE_CHECKING:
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


class Matcher:
    """Finds the cheapest case for one fact: `start`, then `step` until it returns true."""

    def __init__(self, task: "Task", store: "Store", pack: "Pack", stride: int) -> None:
        self.task = task
        self.stride = stride
        self.store = store
        self.index = pack.read_words(b"INDX")  # (predicate, position, object): its atoms
        self.kinds = pack.read(b"KIND")  # each word's kind, as a bit
        self.bound = words(_FRESH)  # the word that each term stands for
        for term in range(_OBJECTS, _FRESH):
            self.bound[term] = task.first_object + term - _OBJECTS
        self.frames = array("i", range(4 * GOAL_ATOMS + 12))
        self.steps = words(GOAL_STEPS)  # the candidate being weighed
        self.script = words(GOAL_STEPS)  # the best one's steps
        self.outcome = words(task.width)  # and the state that they lead to
        self.length = 0  # none means that nothing was retrieved
        self.cost = self.too_long = 0  # its cost; the length from which no case can beat it
        self.key_at = store.key_at
        self.spare = len(self.index) - 1  # a word of the index that holds the goal
        self.record = self.goal = self.first = self.end = self.base = self.backwards = 0
        self.data = store.data
        self.state = task.state
        self.guard = None
        self.gaps = self.whole = False  # whether the script may have gaps; whether it has none
        self.harmful = False  # whether it destroys a fact of the guard

    def start(self, goal: int, guard: "array[int]", gaps: bool) -> None:
        """Look for `goal` from `task.state`, sparing `guard`. `gaps` admits abstract cases."""
        self.goal = goal
        self.guard = guard
        self.gaps = gaps
        self.first = self.length = 0
        self.end = self.store.end
        # Ties go each way in turn, which spreads the work over interchangeable objects.
        self.backwards ^= 1

    def accepts(
        self, data: bytearray, record: int, goal: int, states: "array[int]", at: int
    ) -> int:
        """Whether the case at `record` is retrievable for `goal` from the state at `states[at]`."""
        task = self.task
        self.data = data
        self.state = states
        self.base = at
        self.goal = goal
        self.guard = None
        self.first = record
        self.end = record + 1
        self.length = self.backwards = 0
        fuel = task.fuel
        task.fuel = _PATIENCE
        self.step()
        task.fuel += fuel - _PATIENCE
        self.data = self.store.data
        self.state = task.state
        self.base = 0
        return self.length

    @micropython.viper
    def step(self) -> bool:
        """Match until the fuel is spent. True when the best case, if any, is in `script`."""
        task = self.task
        data = ptr8(self.data)
        state = ptr16(self.state)
        index = ptr16(self.index)
        terms = ptr16(task.terms)
        symbols = ptr16(task.symbols)
        bound = ptr16(self.bound)
        kinds = ptr8(self.kinds)
        frames = ptr32(self.frames)
        key_at = int(self.key_at)
        end = int(self.end)
        base = int(self.base)
        facts = int(task.facts)
        first_object = int(task.first_object)
        objects = int(task.objects)
        way = 1 - 2 * int(self.backwards)

        # Where the walk stands: the first `at` bytes of `record`'s key hold, with `free`
        # variables bound. The frames below `top` can each try another atom. Cases of `too_long`
        # steps or more cannot beat the best so far.
        record = int(self.first)
        at = 0
        free = 0
        top = 8
        band = int(self.stride) if self.guard else _ALL  # the most steps of a case in this walk
        too_long = band + 1
        work = 0
        if record < 0:
            record = frames[0]
            at = frames[1]
            free = frames[2]
            top = frames[3]
            too_long = frames[4]
            work = frames[5]
            band = frames[6]
        limit = work + int(task.fuel)
        if limit > _PATIENCE:
            limit = _PATIENCE
        begun = work

        while True:
            if top == 8 and record >= end:
                # Walk again for longer cases, unless the best so far rules them out.
                too_long = int(self.too_long) if self.length else _ALL
                if band + 1 >= too_long or band >= _ALL - 1 or not end:
                    break
                band += int(self.stride)
                too_long = too_long if too_long <= band else band + 1
                record = 0
            skip = 256  # pass over the records that share this many bytes
            owner = record
            cursor = 0
            stop = 0
            if record >= end or (at and data[record + _SHARED] < at and frames[top - 4] != record):
                # Nothing more lies under this node: go back to the atom above it.
                top -= 4
                owner = frames[top]
                at = frames[top + 1] & 255
                free = frames[top + 1] >> 8
                cursor = frames[top + 2]
                stop = frames[top + 3]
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
                    if data[key + size] + int(self.stride) > band or band == _ALL:
                        work += 200 + 20 * data[key + size]
                        if self._weigh(record) and int(self.too_long) < too_long:
                            too_long = int(self.too_long)
                elif data[key + at] & _GROUND:
                    atom = (data[key + at] ^ _GROUND) << 8 | data[key + at + 1]
                    skip = at + 2
                    if at:
                        holds = state[base + (atom >> 4)] >> (atom & 15) & 1
                    else:
                        holds = int(atom == int(self.goal))
                    if holds:
                        frames[top] = record
                        frames[top + 1] = at
                        frames[top + 2] = 0
                        frames[top + 3] = 0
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
                        cursor = int(self.spare)
                        index[cursor] = int(self.goal)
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
                    frames[top] = owner
                    frames[top + 1] = at | free << 8
                    frames[top + 2] = cursor if fresh > free else stop
                    frames[top + 3] = stop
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

        task.fuel = int(task.fuel) - (work - begun)
        if work >= _PATIENCE or (top == 8 and record >= end):
            return True
        frames[0] = record
        frames[1] = at
        frames[2] = free
        frames[3] = top
        frames[4] = too_long
        frames[5] = work
        frames[6] = band
        self.first = -1
        return False

    @micropython.viper
    def _weigh(self, record: int) -> bool:
        # Instantiate a matched case and simulate it. True if it is the best so far.
        if not self.guard:
            self.length = 1  # only Wi and Wf were asked about
            self.too_long = 0
            return True
        task = self.task
        data = ptr8(self.data)
        schemas = ptr16(task.schemas)
        arguments = ptr8(task.arguments)
        bound = ptr16(self.bound)
        steps = ptr16(self.steps)
        symbols = ptr16(task.symbols)
        first_object = int(task.first_object)
        at = record + int(self.key_at)
        ground = data[at] & _GROUND
        at += data[record + _KEY_LENGTH]
        end = record + (data[record] | data[record + 1] << 8)
        detailed = data[at]  # steps in the case before it was abstracted
        gaps = 0
        at += 1
        count = 0
        while at < end:
            symbol = data[at]
            at += 1
            action = _GAP
            if symbol == _GAP_BYTE:
                if not self.gaps:
                    return False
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
                        return False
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
            steps[count] = action
            count += 1

        extra = detailed - count + gaps + _GAP_PENALTY if gaps else 0  # in steps
        width = int(task.width)
        trial = ptr16(task.trial)
        if not gaps:
            source = ptr16(task.state)
            for i in range(width):
                trial[i] = source[i]
            if int(task.run(task.trial, self.steps, 0, count)) < count:
                return False
            goal = int(self.goal)
            if not trial[goal >> 4] >> (goal & 15) & 1:
                return False
            source = ptr16(self.guard)
            for i in range(width):
                lost = source[i] & (trial[i] ^ 0xFFFF)
                while lost:
                    lost &= lost - 1
                    extra += _GUARD_PENALTY
        cost = count - gaps + extra
        too_long = cost
        if task.weighted:
            mean = int(task.mean_cost)
            cost = int(task.cost(self.steps, count)) + extra * mean
            # A longer case may be cheaper: allow one more step, and more if these are dear.
            too_long = cost // mean if cost > (too_long + 2) * mean else too_long + 2
        if self.length and cost >= int(self.cost):
            return False
        source = ptr16(self.outcome)
        for i in range(width):
            source[i] = trial[i]
        source = ptr16(self.script)
        for i in range(count):
            source[i] = steps[i]
        self.length = count
        self.cost = cost
        self.record = record
        self.whole = gaps == 0
        self.harmful = extra > 0 and gaps == 0
        self.too_long = too_long
        return True

    @micropython.viper
    def commit(self) -> bool:
        """Append the best case, which has no gaps, to the plan. False if there is no room."""
        task = self.task
        length = int(task.length)
        count = int(self.length)
        if length + count > int(task.most_steps):
            return False
        target = ptr16(task.plan)
        source = ptr16(self.script)
        for i in range(count):
            target[length + i] = source[i]
        task.length = length + count
        copy(task.state, self.outcome, task.width)
        return True
