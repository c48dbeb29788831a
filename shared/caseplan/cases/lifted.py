"""Cases for one goal that have variables: find objects that make Wf the goal and Wi true."""

from caseplan.cases.layout import FRESH, GAP_BYTE, GOAL_ATOMS, OBJECTS, body_of, step_schema
from caseplan.cases.per_goal import PAUSED, WALKED, PerGoal, load_per_goal
from caseplan.compat import const, words
from caseplan.frame import Bytes, Words, kernel
from caseplan.memory.record import KEY_LENGTH, SHARED, size_of
from caseplan.memory.store import Store
from caseplan.model.states import holds
from caseplan.model.strategy import Strategy
from caseplan.model.workspace import GAP, Workspace, arity, first_action, first_argument, widen

TYPE_CHECKING = False
if TYPE_CHECKING:
    from caseplan.pack import Pack

# A choice point: an atom of a key, and the candidates for it that are left.
_OWNER = const(0)  # the first record that has the atom
_AT = const(1)  # where the atom is in the key
_FREE = const(2)  # the variables bound before it
_CURSOR = const(3)  # in the index
_STOP = const(4)
_CHOICE = const(5)

_NO_SKIP = const(256)  # more than any two records share


class Lifted(PerGoal):
    at: int  # so many bytes of the next record's key hold
    free: int  # with so many variables bound
    spare: int  # a word of the index that holds the goal
    index: Words  # for each predicate its atoms, then those with each object at each position
    kinds: Bytes  # each object's kind, as a bit
    bound: Words  # the object that each term stands for


def load_lifted(w: Workspace, store: Store, strategy: Strategy, pack: "Pack") -> Lifted:
    c = Lifted()
    load_per_goal(c, w, store, strategy.stride)
    index = c.index = pack.read_words(b"INDX")
    c.spare = len(index) - 1
    c.kinds = pack.read(b"KIND")
    bound = c.bound = words(min(OBJECTS + w.sizes.objects, FRESH))
    for term in range(OBJECTS, len(bound)):
        bound[term] = w.sizes.first_object + term - OBJECTS
    widen(w, _CHOICE * (min(store.max_case, GOAL_ATOMS) + 1))
    c.walk = _walk
    c.read = _instantiate
    return c


@kernel
def _walk(c: Lifted, data: Bytes, state: Words) -> int:
    # Depth first. Each turn takes up one atom, by going back to it or on to it, and then binds it.
    w = c.w
    index = c.index
    bound = c.bound
    choices = w.integers
    terms = w.terms
    facts = w.facts
    key_at = c.store.key_at
    end = c.end
    way = 1 - 2 * c.backwards
    record = c.next
    top = c.top
    at = c.at if top else 0
    free = c.free if top else 0
    found = WALKED
    while found == WALKED and (top or record < end):
        owner = record
        cursor = stop = 0
        skip = _NO_SKIP  # afterwards, pass over the records that share this many bytes
        if record >= end or (data[record + SHARED] < at and choices[top - _CHOICE] != record):
            # Nothing more lies under this atom: back to the one above it.
            top -= _CHOICE
            owner = i = choices[top + _OWNER]
            at = choices[top + _AT]
            free = choices[top + _FREE]
            cursor = choices[top + _CURSOR]
            stop = choices[top + _STOP]
            while cursor != stop and data[i + key_at + data[i + KEY_LENGTH]] >= c.too_long:
                i += size_of(data, i)
                if i >= record:
                    cursor = stop  # no case under it could still win
            skip = 0
        elif c.work >= c.limit:
            found = PAUSED
            skip = 0
        elif data[record + key_at + data[record + KEY_LENGTH]] >= c.too_long:
            c.work += 2
        elif at == data[record + KEY_LENGTH]:
            found = record
        else:
            # On to the next atom. Its candidates are the shortest row that a bound term selects.
            key = record + key_at + at
            count = arity(w.symbols, data[key])
            skip = at + 1 + count
            if at:
                row = w.symbols[3 * data[key] + 1]
                cursor = index[row]
                stop = index[row + 1]
                row += 1 - w.sizes.first_object
                for key in range(key + 1, key + 1 + count):  # noqa: B020
                    term = data[key]
                    if term < free or (term >= OBJECTS and term < FRESH):
                        i = row + bound[term]
                        if index[i + 1] - index[i] < stop - cursor:
                            cursor = index[i]
                            stop = index[i + 1]
                    row += w.sizes.objects
            else:
                cursor = c.spare
                index[cursor] = c.fact
                stop = cursor + 1
            c.work += 10 + stop - cursor
            if way < 0:
                i = cursor
                cursor = stop - 1
                stop = i - 1

        while cursor != stop:
            i = index[cursor]
            cursor += way
            if at and i < facts and not holds(state, i):
                continue
            key = owner + key_at + at
            last = terms[i + 1]
            i = terms[i]
            if terms[i] != data[key]:
                continue
            fresh = free
            c.work += 4
            for i in range(i + 1, last):  # noqa: B020
                key += 1
                term = data[key]
                if term & FRESH:
                    if not c.kinds[terms[i]] & term:
                        break
                    bound[fresh] = terms[i]
                    fresh += 1
                elif bound[term] != terms[i]:
                    break
            else:
                choices[top + _OWNER] = record = owner
                choices[top + _AT] = at
                choices[top + _FREE] = free
                choices[top + _CURSOR] = cursor if fresh != free else stop
                choices[top + _STOP] = stop
                top += _CHOICE
                at = key + 1 - owner - key_at
                free = fresh
                cursor = stop
                skip = 0

        while skip:
            record += size_of(data, record)
            c.work += 1
            if record >= end or data[record + SHARED] < skip:
                break
    c.next = record
    c.top = top
    c.at = at
    c.free = free
    return found


@kernel
def _instantiate(c: Lifted, record: int, steps: Words, count: int) -> int:
    # A schema's actions are sorted by their arguments, so each step is found by bisection.
    w = c.w
    data = c.store.data
    arguments = w.arguments
    bound = c.bound
    first_object = w.sizes.first_object
    at = body_of(c.store, data, record) + 1
    end = record + size_of(data, record)
    while at < end:
        action = GAP
        if data[at] != GAP_BYTE:
            schema = step_schema(data, at)
            width = arity(w.symbols, schema)
            low = first_action(w.schemas, schema)
            high = first_action(w.schemas, schema + 1)
            rows = first_argument(w.schemas, schema) - low * width
            order = 1
            while order:
                if low >= high:
                    return 0
                action = low + high >> 1
                order = 0
                for i in range(width):
                    order = arguments[rows + action * width + i]
                    order += first_object - bound[data[at + 1 + i]]
                    if order:
                        break
                if order < 0:
                    low = action + 1
                else:
                    high = action
            at += width
        at += 1
        steps[count] = action
        count += 1
    return count
