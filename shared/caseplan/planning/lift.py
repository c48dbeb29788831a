"""Writing a plan for one goal down with variables in place of its objects.

Each step starts with variables of its own. Two are made one only where a causal link or a shared
fact of Wi requires it, so that a coincidence in the example does not narrow the case. An object
that a fact names and its step does not stays an object.
"""

from caseplan.compat import const, micropython, ptr8, ptr16
from caseplan.planning.scribe import Scribe
from caseplan.planning.task import fill

TYPE_CHECKING = False
if TYPE_CHECKING:
    from caseplan.planning.planner import Planner

# Scratch in the arena. A node is an argument of a step, or _OBJECT plus a word.
_FIRST_NODE = const(0)  # of each step, and of the one after the last
_LABEL = const(32)  # of each node: nodes with one label are one variable
_TERM = const(160)  # of each label: how to write it next
_ROWS = const(288)  # the atoms: predicate, whether constant, arity, then nodes
_WORD = const(800)  # of each node
_SCHEMA = const(928)  # of each step
_NODES = const(128)
_ROW = const(8)
_ROWS_END = const(800)
_OBJECT = const(0x4000)
_WRITTEN = const(0xFFFF)

_FRESH = const(0x80)
_OBJECTS = const(32)
_MOST_ATOMS = const(40)


class Lifter(Scribe):
    """A scribe of cases with variables. The last step must add the goal."""

    def __init__(self, planner: "Planner", longest: int) -> None:
        super().__init__(planner, longest)
        # Per schema: the kinds that each argument admits, then the constant atoms that it needs.
        self.needs = planner.pack.read_words(b"SCHM")
        self.rows = 0

    def write_key(self, draft: bytearray, first: int, last: int) -> int:
        """Write Wf and Wi. Return where they end, or 0."""
        return self._write_atoms(draft) if self._unify(first, last) else 0

    @micropython.viper
    def _node(self, step: int, word: int) -> int:
        arena = ptr16(self.task.arena)
        for node in range(arena[_FIRST_NODE + step], arena[_FIRST_NODE + step + 1]):
            if arena[_WORD + node] == word:
                return node
        return _OBJECT | word

    @micropython.viper
    def _unify(self, first: int, last: int) -> bool:
        # Label the nodes, and list the goal and the atoms of Wi. False if there are too many.
        task = self.task
        arena = ptr16(task.arena)
        terms = ptr16(task.terms)
        pre = ptr16(task.pre)
        add = ptr16(task.add)
        symbols = ptr16(task.symbols)
        schemas = ptr16(task.schemas)
        needs = ptr16(self.needs)
        steps = ptr16(self.steps)
        source = ptr16(self.marks)  # 1 + the step that added each fact, or first needed it
        fill(self.marks, 0, task.facts)
        nodes = 0
        row = _ROWS + _ROW  # the first is for the goal
        for step in range(first, last):
            action = steps[step]
            schema = 0
            while schemas[2 * schema + 2] <= action:
                schema += 1
            arity = symbols[3 * schema]
            if nodes + arity > _NODES:
                return False
            named = schemas[2 * schema + 1] + (action - schemas[2 * schema]) * arity
            at = needs[schema]
            arena[_SCHEMA + step] = schema
            arena[_FIRST_NODE + step] = nodes
            for i in range(arity):
                arena[_WORD + nodes] = int(task.first_object) + ptr8(task.arguments)[named + i]
                arena[_LABEL + nodes] = nodes
                arena[_TERM + nodes] = _FRESH | needs[at]
                nodes += 1
                at += 1
            arena[_FIRST_NODE + step + 1] = nodes

            named = _WORD + nodes - arity
            while at < needs[schema + 1]:
                arity = symbols[3 * needs[at]]
                if row == _ROWS_END or arity > _ROW - 3:
                    return False
                arena[row] = needs[at]
                arena[row + 1] = 1
                arena[row + 2] = arity
                for i in range(arity):
                    term = needs[at + 1 + i]
                    word = arena[named + term] if term < _OBJECTS else term - _OBJECTS
                    arena[row + 3 + i] = int(self._node(step, word))
                row += _ROW
                at += 1 + arity

            for k in range(pre[action], pre[action + 1]):
                fact = pre[k]
                if not source[fact]:
                    source[fact] = step + 1
                    if row == _ROWS_END or not self._list(row, fact, step):
                        return False
                    row += _ROW
                    continue
                for i in range(terms[fact] + 1, terms[fact + 1]):
                    kept = int(self._node(step, terms[i]))
                    lost = int(self._node(source[fact] - 1, terms[i]))
                    kept = kept if kept & _OBJECT else arena[_LABEL + kept]
                    lost = lost if lost & _OBJECT else arena[_LABEL + lost]
                    if kept < lost:
                        kept, lost = lost, kept
                    if kept == lost or lost & _OBJECT:
                        continue
                    if not kept & _OBJECT:
                        arena[_TERM + kept] &= arena[_TERM + lost]
                    for node in range(_LABEL, _LABEL + nodes):
                        if arena[node] == lost:
                            arena[node] = kept
            for k in range(add[action], add[action + 1]):
                source[add[k]] = step + 1
        self.rows = row
        return bool(self._list(_ROWS, self.goal, last - 1))

    @micropython.viper
    def _list(self, row: int, fact: int, step: int) -> bool:
        arena = ptr16(self.task.arena)
        terms = ptr16(self.task.terms)
        at = terms[fact]
        arity = terms[fact + 1] - at - 1
        if arity > _ROW - 3:
            return False
        arena[row] = terms[at]
        arena[row + 1] = 0
        arena[row + 2] = arity
        for i in range(arity):
            arena[row + 3 + i] = int(self._node(step, terms[at + 1 + i]))
        return True

    @micropython.viper
    def _write_atoms(self, draft: ptr8) -> int:
        # The goal, then the atoms in the order that matching is quickest in: those with nothing
        # to bind, those joined to a bound variable, the rest; in each group facts before
        # constants. Like cases come out alike, and so share a prefix.
        arena = ptr16(self.task.arena)
        first_object = int(self.task.first_object)
        end = int(self.rows)
        for row in range(_ROWS, end, _ROW):
            for i in range(row + 3, row + 3 + arena[row + 2]):
                if not arena[i] & _OBJECT:
                    arena[i] = arena[_LABEL + arena[i]]
        at = int(self.key_at)
        variables = 0
        best = _ROWS
        for _ in range(_MOST_ATOMS):
            symbol = arena[best]
            arity = arena[best + 2]
            draft[at] = symbol
            at += 1
            for i in range(best + 3, best + 3 + arity):
                label = arena[i]
                if label & _OBJECT:
                    term = _OBJECTS + (label ^ _OBJECT) - first_object
                    if term >= _FRESH:
                        return 0
                else:
                    term = arena[_TERM + label]
                    if term & _FRESH:
                        if variables == _OBJECTS:
                            return 0
                        arena[_TERM + label] = variables
                        variables += 1
                draft[at] = term
                at += 1

            written = best
            best = 0
            least = 0x3FFFFFFF
            for row in range(_ROWS, end, _ROW):
                if arena[row] == symbol:
                    i = 0
                    while i < arity and arena[row + 3 + i] == arena[written + 3 + i]:
                        i += 1
                    if i == arity:
                        arena[row] = _WRITTEN
                if arena[row] == _WRITTEN:
                    continue
                unbound = 0
                oldest = 33
                spelling = 0
                for i in range(row + 3, row + 3 + arena[row + 2]):
                    term = _OBJECTS if arena[i] & _OBJECT else arena[_TERM + arena[i]]
                    if term & _FRESH:
                        unbound = 1
                        term = 33
                    oldest = term if term < oldest else oldest
                    spelling = (spelling << 6 | term) & 0xFFF
                group = unbound * (1 + arena[row + 1] + 2 * int(oldest == 33))
                score = ((group << 6 | oldest) << 7 | arena[row]) << 12 | spelling
                if score < least:
                    least = score
                    best = row
            if not best:
                return at
        return 0

    @micropython.viper
    def write_steps(self, draft: ptr8, at: int, first: int, last: int) -> int:
        """Write the steps from `at`. Return where they end, or 0."""
        task = self.task
        arena = ptr16(task.arena)
        for step in range(first, last):
            draft[at] = ptr8(self.levels)[step] << 6 | arena[_SCHEMA + step]
            at += 1
            for i in range(arena[_FIRST_NODE + step], arena[_FIRST_NODE + step + 1]):
                node = int(self._node(step, arena[_WORD + i]))
                label = arena[_LABEL + node]
                term = _FRESH if label & _OBJECT else arena[_TERM + label]
                if term & _FRESH:  # nothing in Wi binds it
                    term = _OBJECTS + arena[_WORD + i] - int(task.first_object)
                    if term >= _FRESH:
                        return 0
                draft[at] = term
                at += 1
        return at
