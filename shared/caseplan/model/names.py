"""Names in and out: the only part of planning that allocates."""

from caseplan.compat import array, const, crc32, ticks_diff, ticks_ms, words
from caseplan.frame import Bytes, Ints, Words, kernel
from caseplan.model.spelling import Names, words_in
from caseplan.model.states import exclude, fill, holds, include
from caseplan.model.workspace import Workspace, arity, first_action, first_argument

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from caseplan.pack import Pack

FACT_BITS = const(15)  # of an id; the bits above say which pack it is from
_NOT = const(0xFF)  # stands for "not " at the start of a line, and is no byte of UTF-8


class LateError(Exception):
    """The deadline passed while a problem was being read."""


def load_names(w: Workspace, pack: "Pack") -> Names:
    n = Names()
    n.w = w
    slots = n.slots = pack.read_words(b"HASH")
    n.slot_count = len(slots)
    spelling: bytearray = pack.read(b"WORD")
    n.spelling = spelling
    n.salt = (crc32(w.terms, crc32(spelling)) % 0x3FFF + 1) << FACT_BITS
    # One by one, since they may be the largest table, and a copy would then set the least heap.
    names = n.words = [""] * spelling.count(b" ")
    starts = n.starts = words(len(names) + 1)
    view = memoryview(spelling)
    for i in range(len(names)):
        end = spelling.find(b" ", starts[i])
        names[i] = str(view[starts[i] : end], "utf-8")
        starts[i + 1] = end + 1
    n.letters = str(pack.read(b"FOLD"), "utf-8").split()
    n.types = pack.read(b"TYPE")
    n.parameters = pack.read(b"PARM", True)
    n.omitted = pack.read(b"OMIT", True)
    return n


def prepare_steps(n: Names) -> None:
    """Call this once the tables have been checked."""
    w = n.w
    most = max([0] + [arity(w.symbols, i) for i in range(w.sizes.first_predicate)])
    n.rows = [[""] * (1 + count) for count in range(1 + most)]


def read_problem(n: Names, state: "Any", goal: "Any") -> None:
    """Set the workspace's initial state and its goal."""
    w = n.w
    n.never = []
    _read_facts(n, state, w.initial, False)
    if w.forbidden != w.nothing:
        refuse(n, state, "state")
    _read_facts(n, goal, w.goal, True)
    if n.fill_in:
        n.fill_in()
    _add_negations(w)
    if n.settle_numbers:
        n.settle_numbers()


def find_fact(n: Names, item: "Any") -> "int | None":
    """The number of a fact, or -1 minus it if negated. None if no state of the pack has it."""
    w = n.w
    if type(item) is int:  # and not a bool
        fact = (item if item >= 0 else -1 - item) - n.salt
        if not 0 <= fact < w.sizes.positives:
            refuse(n, item, "id")
        return fact if item >= 0 else -1 - fact
    parts = split(n, item)
    negated = parts[0] == "not" and len(parts) > 1
    if look_up(n, " ".join(parts[negated:]).encode(), w.queue, w.queue) < 0:
        return refuse(n, item, "fact")
    return -1 - n.found if negated else n.found


def fact_id(n: Names, name: "Any") -> int:
    """The id of a fact that the pack can represent."""
    tests = n.number_facts and n.number_facts(name, None)
    fact = tests[0] if tests else find_fact(n, name)
    if fact is None:
        return refuse(n, name, "absent")
    return n.salt + fact if fact >= 0 else fact - n.salt


def goal_facts(n: Names, item: "Any", goal: "Any") -> "list[int]":
    """The facts that an item of `goal` asks for, and -1 minus each that it forbids."""
    if tests := n.number_facts and n.number_facts(item, goal):
        return tests
    fact = find_fact(n, item)
    if fact is None:
        return []
    if isinstance(goal, dict) and not goal[item]:
        fact = -1 - fact
    twins = list(n.w.twins)
    return [n.w.sizes.positives + twins.index(-1 - fact) if -1 - fact in twins else fact]


def spell_steps(n: Names, steps: Words, at: int, end: int) -> "list[tuple[str, ...]]":
    """The actions `steps[at:end]`, as tuples of names."""
    spelled: list[Any] = [None] * (end - at)
    _spell(n.w, steps, at, end, spelled, n.rows, n.words)
    return spelled


def split(n: Names, item: "Any") -> "list[str]":
    """The names in a fact or a step, as the pack spells them."""
    try:
        return words_in(n, item)
    except TypeError:
        return refuse(n, item, "name")


def _read_facts(n: Names, facts: "Any", true: Words, is_goal: bool) -> None:
    # Negative facts go to `w.forbidden`.
    w = n.w
    false = w.forbidden
    if isinstance(facts, str):
        refuse(n, facts, "string")
    valued = isinstance(facts, dict)
    if not (valued or isinstance(facts, list)):
        facts = list(facts)
    if n.take_numbers:
        facts = n.take_numbers(facts, is_goal)
    table: Any = facts
    if valued and all(table[name] is True for name in table):
        facts, valued = list(facts), False
    # All at once, if all are ids, or all are spelled just as the pack does.
    for attempt in range(valued, 2):
        fill(true, 0, w.width)
        fill(false, 0, w.width)
        if not attempt and facts and _read_at_once(n, facts, true, false):
            return
    for item in facts:
        check_clock(n)
        value = table[item] if valued else True
        fact = find_fact(n, item)
        if value not in (False, True):
            refuse(n, item, "value")
        if fact is None:
            if bool(value) != (split(n, item)[0] == "not"):
                n.never.append(item if is_goal else refuse(n, item, "absent"))
        elif (fact >= 0) == bool(value):
            fact = max(fact, -1 - fact)
            include(true, fact)
        elif is_goal or not valued:
            fact = max(fact, -1 - fact)
            include(false, fact)


def _read_at_once(n: Names, facts: "Any", true: Words, false: Words) -> bool:
    try:
        if type(facts[0]) is int:
            return max(facts) >> 30 == min(facts) >> 30 == 0 and bool(
                _read_ids(n, array("i", facts), len(facts), true)
            )
        text: Any = "\n".join(facts).encode()
    except TypeError:
        return False
    if true is n.w.goal and b"not " in text:
        text = (b"\n" + text).replace(b"\nnot ", b"\n\xff")[1:]
    return look_up(n, text, true, false) == len(facts)


def look_up(n: Names, text: "Any", true: Words, false: Words) -> int:
    """`find_lines`, for a text that may have the names of spare objects."""
    text = n.respell(text) if n.respell else text
    return find_lines(n, text, len(text), true, false)


def check_clock(n: Names) -> None:
    """Raise LateError if the deadline has passed."""
    if n.timeout_ms is not None and ticks_diff(ticks_ms(), n.began) > n.timeout_ms:
        raise LateError


def refuse(n: Names, item: "Any", what: str) -> "Any":
    """Raise ValueError, unless `item` is a well-formed fact or step that the pack lacks."""
    from caseplan.model.errors import explain

    return explain(n, item, what)


@kernel
def _add_negations(w: Workspace) -> None:
    twins = w.twins
    forbidden = w.forbidden
    first = w.sizes.positives
    for negation in range(first, first + w.sizes.negations):
        fact = twins[negation - first]
        if not holds(w.initial, fact):
            include(w.initial, negation)
        if holds(forbidden, fact):
            exclude(forbidden, fact)
            include(w.goal, negation)
    w.negatives = False
    for i in range(w.width):
        if forbidden[i]:
            w.negatives = True


@kernel
def _read_ids(n: Names, ids: Ints, count: int, true: Words) -> int:
    for i in range(count):
        fact = ids[i] - n.salt
        if fact < 0 or fact >= n.w.sizes.positives:
            return False
        include(true, fact)
    return True


@kernel
def find_lines(n: Names, text: Bytes, size: int, true: Words, false: Words) -> int:
    """Put each line's fact into one of the two sets, and count them. -1 if one is no fact."""
    terms = n.w.terms
    spelling = n.spelling
    starts = n.starts
    lines = line = fact = 0
    while line <= size:
        negated = line < size and text[line] == _NOT
        line += negated
        code = word = 0
        at = line
        while at < size:
            byte = text[at]
            if byte > 32:
                word = word * 101 + byte & 0xFFFF
            elif byte == 10:
                break
            else:
                code = code * 8093 + word & 0xFFFF
                word = 0
            at += 1
        stop = at
        slot = ((code * 8093 + word & 0xFFFF) * 8093 >> 2 & 0x3FFF) * n.slot_count >> 14
        while at != stop + 1:
            fact = n.slots[slot] - 1
            if fact < 0:
                return -1
            slot = slot + 1 if slot + 1 < n.slot_count else 0
            at = line
            for i in range(terms[fact], terms[fact + 1]):
                j = starts[terms[i]]
                last = starts[terms[i] + 1] - 1
                while j < last and at < stop and spelling[j] == text[at]:
                    j += 1
                    at += 1
                if j < last or at > stop or (at < stop and text[at] != 32):
                    at = line
                    break
                at += 1
        n.found = fact
        if negated:
            include(false, fact)
        else:
            include(true, fact)
        lines += 1
        line = at
    return lines


@kernel
def _spell(
    w: Workspace, steps: Words, first: int, end: int, spelled: "Any", rows: "Any", names: "Any"
) -> None:
    schemas = w.schemas
    arguments = w.arguments
    wide = w.sizes.objects > 256
    for step in range(first, end):
        schema = 0
        while first_action(schemas, schema + 1) <= steps[step]:
            schema += 1
        count = arity(w.symbols, schema)
        at = (steps[step] - first_action(schemas, schema)) * count << wide
        at += first_argument(schemas, schema)
        row: Any = rows[count]
        row[0] = names[schema]
        for i in range(1, count + 1):
            row[i] = names[
                w.sizes.first_object + (arguments[at] | arguments[at + wide] << 8 * wide)
            ]
            at += 1 + wide
        spelled[step - first] = tuple(row)
