"""Names in and out: the only part of planning that allocates."""

import struct
from array import array

from caseplan.compat import micropython, ptr8, ptr16, words
from caseplan.planning.tables import MOST_ARGUMENTS
from caseplan.planning.task import AVOIDED, fill, holds, include

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any
    from typing import Any as object  # viper knows an instance only by this name

    from caseplan.pack import Pack
    from caseplan.planning.task import Task

_int = int  # for the kernels, in which `int` is a cast


class Names:
    """Translates between the caller's text and the task's numbers.

    A fact's id is its number; a negative goal's is -1 minus that.
    """

    def __init__(self, task: "Task", pack: "Pack") -> None:
        self.task = task
        self.spelling = pack.read(b"WORD")  # each word, followed by a space
        self.words = str(self.spelling, "utf-8").split(" ")[:-1]
        self.starts = words(len(self.words) + 1)
        for i, word in enumerate(self.words):
            self.starts[i + 1] = self.starts[i] + len(word.encode()) + 1
        self.term = words(MOST_ARGUMENTS)
        self.types = pack.read(b"TYPE")  # for each argument of each predicate, a bit per object
        # Other ways to write the words' letters: MicroPython's lower() knows only ASCII.
        self.letters = str(pack.read(b"FOLD"), "utf-8").split()

    def read_state(self, facts: "Sequence[str | int]", state: "array[int]") -> None:
        """Make `state` hold just `facts`, and the negations of the others."""
        task = self.task
        for item in self._read_plain(facts, state):
            fact = self.fact(item)
            if fact < 0:
                raise ValueError("%r: a state lists only the facts that are true" % (item,))
            include(state, fact)
        for i in range(len(task.twins)):
            if not holds(state, task.twins[i]):
                include(state, task.positives + i)

    def read_goal(self, facts: "Sequence[str | int]") -> "list[Any]":
        """Set the task's goal. Return the facts in it that no state of this pack can hold."""
        task = self.task
        fill(task.forbidden, 0, task.width)
        task.negatives = 0
        never = []
        for item in self._read_plain(facts, task.goal):
            fact = self.resolve(item)
            if fact is None:
                if self._split(item)[0] != "not":
                    never.append(item)
            elif fact >= 0:
                include(task.goal, fact)
            elif self.twin(-1 - fact) >= 0:
                include(task.goal, self.twin(-1 - fact))
            elif not holds(task.forbidden, -1 - fact):
                include(task.forbidden, -1 - fact)
                task.negatives += 1
        return never

    def twin(self, fact: int) -> int:
        """The fact that stands for the negation of `fact`, or -1."""
        twins = self.task.twins
        if fact >= self.task.positives:
            return twins[fact - self.task.positives]
        for i in range(len(twins)):
            if twins[i] == fact:
                return self.task.positives + i
        return -1

    def fact(self, item: "str | int") -> int:
        """The id of a fact that the pack can represent."""
        fact = self.resolve(item)
        if fact is None:
            raise ValueError(
                "%r cannot arise in the samples that this pack was trained on: train with"
                " --sensed %s, or with a sample that has it"
                % (item, next(word for word in self._split(item) if word != "not"))
            )
        return fact

    def actions(self, step: "Any") -> range:
        """The ground actions of this name: one, several for a disjunction, or none."""
        task = self.task
        parts = self._split(step)
        schema, *objects = self._numbers(step, parts, 0, task.first_predicate, "action")
        first, start, last, end = task.schemas[2 * schema : 2 * schema + 4]
        if not objects:
            return range(first, last)
        row = struct.pack("<%d%s" % (len(objects), "BH"[task.objects > 256]), *objects)
        at = task.arguments.find(row, start, end)
        while at > 0 and (at - start) % len(row):
            at = task.arguments.find(row, at + 1, end)
        if at < 0:
            return range(0)
        stop = at + len(row)
        while stop < end and task.arguments[stop : stop + len(row)] == row:
            stop += len(row)
        return range(first + (at - start) // len(row), first + (stop - start) // len(row))

    def avoid(self, step: "Any") -> None:
        """Keep `step` out of the plan."""
        task = self.task
        task.barred = True
        for action in self.actions(step):
            task.needs[action] = AVOIDED
            if task.rules:
                for rule in range(task.rules[action], task.rules[action + 1]):
                    task.needs[rule] = AVOIDED

    def resolve(self, item: "Any") -> "int | None":
        """The id of a fact, or None for a well-formed one that the pack does not have."""
        task = self.task
        if type(item) is int:  # and not a bool
            if not -task.positives <= item < task.positives:
                raise ValueError("%d is not the id of a fact in this pack" % item)
            return item
        parts = self._split(item)
        negated = parts[0] == "not" and len(parts) > 1
        parts = parts[1:] if negated else parts
        text = " ".join(parts).encode()
        fact = self._find(text, len(text), None)
        if fact >= 0:
            return -1 - fact if negated else fact
        if parts[0] in self.words[task.first_constant : task.first_object]:
            raise ValueError(
                "%r: this pack takes %s as constant; if it can change, train with --sensed %s"
                % (item, parts[0], parts[0])
            )
        symbol, *objects = self._numbers(
            item, parts, task.first_predicate, task.first_negation, "predicate"
        )
        for position in range(1, len(parts)):
            bit = (task.symbols[3 * symbol + 2] + position - 1) * task.objects
            bit += objects[position - 1]
            if not self.types[bit >> 3] >> (bit & 7) & 1:
                raise ValueError(
                    "%r: %s has the wrong type for argument %d of %s"
                    % (item, parts[position], position, parts[0])
                )
        return None

    def _numbers(
        self, item: object, parts: "list[str]", first: int, end: int, kind: str
    ) -> "list[int]":
        # The symbol, which is a word from `first` to `end`, and then the objects.
        if parts[0] not in self.words[first:end]:
            raise ValueError("%r: there is no %s named %r" % (item, kind, parts[0]))
        symbol = self.words.index(parts[0], first)
        arity = self.task.symbols[3 * symbol]
        if len(parts) != arity + 1:
            raise ValueError(
                "%r: %s takes %d arguments, not %d" % (item, parts[0], arity, len(parts) - 1)
            )
        numbers = [symbol]
        first = self.task.first_object
        for part in parts[1:]:
            try:
                numbers.append(self.words.index(part, first) - first)
            except ValueError:
                raise ValueError("%r: there is no object named %r" % (item, part))
        return numbers

    def _split(self, item: "Any") -> "list[str]":
        try:
            text = (item if isinstance(item, str) else " ".join(item)).lower()
        except TypeError:
            raise ValueError("%r is not a name: write one such as 'at robot dock'" % (item,))
        for i in range(0, len(self.letters) - 1, 2):
            text = text.replace(self.letters[i], self.letters[i + 1])
        return text.replace("(", " ").replace(")", " ").split() or [""]

    def _read_plain(self, facts: "Any", state: "array[int]") -> "Any":
        # Read `facts` at once if all are ids, or all are spelled just as the pack does.
        # Return those that are still to be read.
        fill(state, 0, self.task.width)
        if facts and type(facts[0]) is int:
            if (
                len(set(map(type, facts))) > 1
                or min(facts) < 0
                or max(facts) >= self.task.positives
            ):
                return facts
            self._read_ids(array("H", facts), len(facts), state)
            return ()
        try:
            text = "\n".join(facts).encode()
        except TypeError:
            return facts
        if self._find(text, len(text), state) == len(facts):
            return ()
        fill(state, 0, self.task.width)
        return facts

    @micropython.viper
    def _read_ids(self, facts: ptr16, count: int, state: ptr16) -> object:
        for i in range(count):
            state[facts[i] >> 4] |= 1 << (facts[i] & 15)

    @micropython.viper
    def _find(self, text: ptr8, size: int, state: object) -> int:
        # Look up each line of `text` among the facts; -1 if one is not there. With a `state`,
        # include them in it and count them. Without, return the first.
        task = self.task
        terms = ptr16(task.terms)
        slots = ptr16(task.slots)
        spelling = ptr8(self.spelling)
        starts = ptr16(self.starts)
        room = int(task.slot_count)
        lines = 0
        line = 0
        while line <= size:
            code = 0
            word = 0
            stop = line
            while stop < size:
                byte = text[stop]
                if byte > 32:
                    word = word * 101 + byte & 0xFFFF
                elif byte == 10:
                    break
                else:
                    code = code * 8093 + word & 0xFFFF
                    word = 0
                stop += 1
            code = code * 8093 + word & 0xFFFF
            slot = (code * 8093 >> 2 & 0x3FFF) * room >> 14
            while True:
                item = slots[slot] - 1
                if item < 0:
                    return -1
                slot = slot + 1 if slot + 1 < room else 0
                at = line
                for i in range(terms[item], terms[item + 1]):
                    j = starts[terms[i]]
                    last = starts[terms[i] + 1]
                    while j < last and spelling[j] == (text[at] if at < stop else 32):
                        j += 1
                        at += 1
                    if j < last:
                        at = line
                        break
                if at == stop + 1:
                    break
            if not state:
                return item
            ptr16(state)[item >> 4] |= 1 << (item & 15)
            lines += 1
            line = stop + 1
        return lines

    @micropython.viper
    def steps(self, plan: ptr16, first: int, last: int) -> object:
        """The actions `plan[first:last]`, as tuples of names."""
        task = self.task
        schemas = ptr16(task.schemas)
        symbols = ptr16(task.symbols)
        arguments = ptr8(task.arguments)
        first_object = int(task.first_object)
        wide = int(int(task.objects) > 256)
        term = ptr16(self.term)
        names = self.words
        steps: list[tuple[str, ...]] = [()] * _int(last - first)
        for at in range(first, last):
            schema = 0
            while schemas[2 * schema + 2] <= plan[at]:
                schema += 1
            end = symbols[3 * schema]
            row = schemas[2 * schema + 1] + ((plan[at] - schemas[2 * schema]) * end << wide)
            for i in range(end):
                term[i] = first_object + arguments[row] + (arguments[row + wide] << 8) * wide
                row += 1 + wide
            # Built whole where possible: each tuple made on the way would be garbage.
            i = 3 if end >= 3 else end & 2
            if i == 3:
                step = (names[schema], names[term[0]], names[term[1]], names[term[2]])
            elif i == 2:
                step = (names[schema], names[term[0]], names[term[1]])
            else:
                step = (names[schema],)
            while i < end:
                step += (names[term[i]],)
                i += 1
            steps[at - first] = step
        return steps
