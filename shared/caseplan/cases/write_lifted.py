"""Writing a plan for one goal down with variables in place of its objects.

Each step starts with variables of its own. Two are made one only where a causal link or a shared
fact of Wi requires it, so that a coincidence in the example does not narrow the case. An object
that a fact names and its step does not stays an object.
"""

from caseplan.cases.abstraction import find_levels
from caseplan.cases.layout import FRESH, GOAL_ATOMS, GOAL_STEPS, OBJECTS, Cases
from caseplan.cases.writing import Writer, load_writer, seal
from caseplan.compat import const
from caseplan.frame import Words, kernel
from caseplan.model.routines import FOUND, FULL, launch
from caseplan.model.states import fill
from caseplan.model.workspace import Workspace, arity, first_action, first_argument

TYPE_CHECKING = False
if TYPE_CHECKING:
    from caseplan.model.routines import Routine
    from caseplan.pack import Pack

# The tables of the work, in the arena. A node is an argument of a step, or _OBJECT plus a name.
_FIRST_NODE = const(0)  # of each step, and of the one after the last
_SCHEMA = const(32)  # of each step
_NAME = const(64)  # of each node's object
_LABEL = const(192)  # of each node: another with which it is one variable, or itself
_TERM = const(320)  # of each label: how to write it next
_ATOMS = const(448)  # rows, the goal's first
_NODES = const(128)
_OBJECT = const(0x4000)

# A row of _ATOMS.
_PREDICATE = const(0)
_CONSTANT = const(1)
_ARITY = const(2)
_ARGUMENTS = const(3)
_ROW = const(8)
_ATOMS_END = const(_ATOMS + 64 * _ROW)
_WRITTEN = const(0xFFFF)  # in place of the predicate

_UNBOUND = const(OBJECTS + 1)  # when atoms are compared: after every variable, and any object


class LiftedWriter(Writer):
    """The last step must add the goal."""

    rows: int  # where the next one goes; beyond _ATOMS_END if the case is too large
    variables: int
    schemas: Words  # the kinds that each argument admits, then the constant atoms that it needs


def load_lifted_writer(cases: Cases, pack: "Pack") -> LiftedWriter:
    wr = LiftedWriter()
    load_writer(wr, cases)
    wr.longest = cases.store.key_at + (_ROW - 2) * GOAL_ATOMS + 1 + GOAL_STEPS + _NODES
    wr.schemas = pack.read_words(b"SCHM")
    launch(wr, cases.w, _write)
    return wr


def _write(wr: LiftedWriter) -> "Routine":
    w = wr.w
    table = w.arena
    while True:
        fill(w.marks, 0, w.facts)  # 1 + the step that added each fact, or first needed it
        table[_FIRST_NODE + wr.first] = 0
        wr.rows = _ATOMS + _ROW
        for step in range(wr.first, w.length):
            if wr.rows <= _ATOMS_END:
                _add_step(wr, step)
                w.fuel -= 600
                yield
        end = wr.rows
        fits = end <= _ATOMS_END and _list_fact(w, _ATOMS, wr.fact, w.length - 1)

        # The goal, then the atoms in the order that matching is quickest in. Like cases come out
        # alike, and so share a prefix.
        for row in range(_ATOMS, end if fits else 0, _ROW):
            for i in range(row + _ARGUMENTS, row + _ARGUMENTS + table[row + _ARITY]):
                table[i] = _label(table, table[i])
        at = wr.cases.store.key_at if fits else 0
        wr.variables = atoms = 0
        row = _ATOMS
        while at and row:
            atoms += 1
            at = atoms <= GOAL_ATOMS and _write_atom(wr, row, at)
            row = _next_atom(table, row, end)
            w.fuel -= 150 + end - _ATOMS
            yield

        size = at and _write_steps(wr, at + 1)
        if size:
            seal(wr, at, size)
        yield FOUND if size else FULL


def _add_step(wr: LiftedWriter, step: int) -> None:
    # Give the step its nodes, list what it needs of Wi, and join it to the steps that supply it.
    w, needs = wr.w, wr.schemas
    table, action = w.arena, w.plan[step]
    schema = 0
    while first_action(w.schemas, schema + 1) <= action:
        schema += 1
    count, first = arity(w.symbols, schema), table[_FIRST_NODE + step]
    if first + count > _NODES:
        wr.rows = _ATOMS_END + 1
        return
    table[_SCHEMA + step] = schema
    table[_FIRST_NODE + step + 1] = first + count
    named = first_argument(w.schemas, schema) + (action - first_action(w.schemas, schema)) * count
    for i in range(count):
        table[_NAME + first + i] = w.sizes.first_object + w.arguments[named + i]
        table[_LABEL + first + i] = first + i
        table[_TERM + first + i] = FRESH | needs[needs[schema] + i]

    at = needs[schema] + count
    while at < needs[schema + 1]:
        row, count = wr.rows, arity(w.symbols, needs[at])
        wr.rows += _ROW if count <= _ROW - _ARGUMENTS else _ATOMS_END
        if wr.rows > _ATOMS_END:
            return
        table[row], table[row + _CONSTANT], table[row + _ARITY] = needs[at], 1, count
        for i in range(count):
            term = needs[at + 1 + i]
            name = table[_NAME + first + term] if term < OBJECTS else term - OBJECTS
            table[row + _ARGUMENTS + i] = _node(table, step, name)
        at += 1 + count

    source, terms = w.marks, w.terms
    for k in range(w.pre[action], w.pre[action + 1]):
        fact = w.pre[k]
        if fact >= w.sizes.positives + w.sizes.negations:
            continue  # retrieval tests what the steps ask of the numbers by running them
        if source[fact]:
            for i in range(terms[fact] + 1, terms[fact + 1]):
                _join(table, _node(table, step, terms[i]), _node(table, source[fact] - 1, terms[i]))
            continue
        source[fact] = step + 1
        wr.rows += _ROW
        if wr.rows > _ATOMS_END or not _list_fact(w, wr.rows - _ROW, fact, step):
            wr.rows = _ATOMS_END + 1
            return
    for k in range(w.add[action], w.add[action + 1]):
        source[w.add[k]] = step + 1


@kernel
def _node(table: Words, step: int, name: int) -> int:
    for node in range(table[_FIRST_NODE + step], table[_FIRST_NODE + step + 1]):
        if table[_NAME + node] == name:
            return node
    return _OBJECT | name


@kernel
def _label(table: Words, node: int) -> int:
    while node < _OBJECT and table[_LABEL + node] != node:
        node = table[_LABEL + node]
    return node


def _join(table: Words, one: int, other: int) -> None:
    one, other = _label(table, one), _label(table, other)
    kept, lost = max(one, other), min(one, other)
    if lost < _OBJECT:
        if kept < _OBJECT:
            table[_TERM + kept] &= table[_TERM + lost]
        table[_LABEL + lost] = kept


def _list_fact(w: Workspace, row: int, fact: int, step: int) -> bool:
    table, at = w.arena, w.terms[fact]
    count = w.terms[fact + 1] - at - 1
    if count > _ROW - _ARGUMENTS:
        return False
    table[row], table[row + _CONSTANT], table[row + _ARITY] = w.terms[at], 0, count
    for i in range(count):
        table[row + _ARGUMENTS + i] = _node(table, step, w.terms[at + 1 + i])
    return True


def _write_atom(wr: LiftedWriter, row: int, at: int) -> int:
    # Returns where it ends, or 0 if it cannot be written.
    table = wr.w.arena
    wr.draft[at] = table[row + _PREDICATE]
    for i in range(row + _ARGUMENTS, row + _ARGUMENTS + table[row + _ARITY]):
        label = table[i]
        if label >= _OBJECT:
            term = OBJECTS + label - _OBJECT - wr.w.sizes.first_object
            if term >= FRESH:
                return 0
        else:
            term = table[_TERM + label]
            if term >= FRESH:
                if wr.variables == OBJECTS:
                    return 0
                table[_TERM + label] = wr.variables
                wr.variables += 1
        at += 1
        wr.draft[at] = term
    return at + 1


@kernel
def _next_atom(table: Words, written: int, end: int) -> int:
    # First those with nothing to bind, then those joined to a bound variable, then the rest; in
    # each group facts before constants. 0 if none is left.
    predicate = table[written + _PREDICATE]
    best = 0
    least = 0x3FFFFFFF
    row = _ATOMS - _ROW
    while (row := row + _ROW) < end:
        if table[row + _PREDICATE] == _WRITTEN:
            continue
        same = table[row + _PREDICATE] == predicate
        unbound = spelling = 0
        oldest = _UNBOUND
        for i in range(_ARGUMENTS, _ARGUMENTS + table[row + _ARITY]):
            label = table[row + i]
            same = same and label == table[written + i]
            term = OBJECTS if label >= _OBJECT else table[_TERM + label]
            if term >= FRESH:
                unbound = 1
                term = _UNBOUND
            oldest = term if term < oldest else oldest
            spelling = (spelling << 6 | term) & 0xFFF
        group = unbound * (1 + table[row + _CONSTANT] + 2 * (oldest == _UNBOUND))
        score = ((group << 6 | oldest) << 7 | table[row + _PREDICATE]) << 12 | spelling
        if same:
            table[row + _PREDICATE] = _WRITTEN
        elif score < least:
            best = row
            least = score
    return best


def _write_steps(wr: LiftedWriter, at: int) -> int:
    # Returns where they end, or 0.
    w = wr.w
    table = w.arena
    find_levels(w, w.plan, wr.first, w.length, wr.levels, 0)
    for step in range(wr.first, w.length):
        wr.draft[at] = wr.levels[step] << 6 | table[_SCHEMA + step]
        at += 1
        for node in range(table[_FIRST_NODE + step], table[_FIRST_NODE + step + 1]):
            label = _label(table, _node(table, step, table[_NAME + node]))
            term = FRESH if label >= _OBJECT else table[_TERM + label]
            if term >= FRESH:  # nothing in Wi binds it
                term = OBJECTS + table[_NAME + node] - w.sizes.first_object
                if term >= FRESH:
                    return 0
            wr.draft[at] = term
            at += 1
        w.fuel -= 150
    return at
