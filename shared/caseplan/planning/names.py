"""Names in and out: the only part of planning that allocates."""

from caseplan.compat import micropython, ptr8, ptr16, words
from caseplan.planning.task import AVOIDED, fill, holds, include

TYPE_CHECKING = False
if TYPE_CHECKING:
    from array import array
    from collections.abc import Sequence
    from typing import Any

    from caseplan.pack import Pack
    from caseplan.planning.task import Task

# For the kernels, in which `int` is a cast and a built-in is slow to find.
_int = int
_type = type
_zero = 0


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
                % (item, [word for word in self._split(item) if word != "not"][0])
            )
        return fact

    def actions(self, step: "Any") -> range:
        """The ground actions of this name: one, several for a disjunction, or none."""
        task = self.task
        parts = self._split(step)
        text = " ".join(parts).encode()
        first = self._find(text, len(text), task.atoms, task.atoms + task.actions, None)
        first -= task.atoms
        if first < 0:
            self._check(step, parts, 0, task.first_predicate, "action")
            return range(0)
        last = first + 1
        while last < task.actions and self.spell(task.atoms + last) == tuple(parts):
            last += 1
        return range(first, last)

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
        if isinstance(item, int):
            if not -task.positives <= item < task.positives:
                raise ValueError("%d is not the id of a fact in this pack" % item)
            return item
        parts = self._split(item)
        negated = parts[0] == "not" and len(parts) > 1
        parts = parts[1:] if negated else parts
        text = " ".join(parts).encode()
        fact = self._find(text, len(text), 0, task.positives, None)
        if fact >= 0:
            return -1 - fact if negated else fact
        if parts[0] in self.words[task.first_constant : task.first_object]:
            raise ValueError(
                "%r: this pack takes %s as constant; if it can change, train with --sensed %s"
                % (item, parts[0], parts[0])
            )
        symbol = self._check(item, parts, task.first_predicate, task.first_negation, "predicate")
        objects = self.words[task.first_object :]
        for position in range(1, len(parts)):
            bit = (task.symbols[3 * symbol + 2] + position - 1) * len(objects)
            bit += objects.index(parts[position])
            if not self.types[bit >> 3] >> (bit & 7) & 1:
                raise ValueError(
                    "%r: %s has the wrong type for argument %d of %s"
                    % (item, parts[position], position, parts[0])
                )
        return None

    def _check(self, item: object, parts: "list[str]", first: int, end: int, kind: str) -> int:
        if parts[0] not in self.words[first:end]:
            raise ValueError("%r: there is no %s named %r" % (item, kind, parts[0]))
        symbol = self.words.index(parts[0], first)
        arity = self.task.symbols[3 * symbol]
        if len(parts) != arity + 1:
            raise ValueError(
                "%r: %s takes %d arguments, not %d" % (item, parts[0], arity, len(parts) - 1)
            )
        for part in parts[1:]:
            if part not in self.words[self.task.first_object :]:
                raise ValueError("%r: there is no object named %r" % (item, part))
        return symbol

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
        if facts and isinstance(facts[0], int):
            return () if self._read_ids(facts, state) else facts
        try:
            text = "\n".join(facts).encode()
        except TypeError:
            return facts
        if self._find(text, len(text), 0, self.task.positives, state) == len(facts):
            return ()
        fill(state, 0, self.task.width)
        return facts

    @micropython.viper
    def _read_ids(self, facts: object, state: ptr16) -> bool:
        for item in facts:  # pyright: ignore[reportGeneralTypeIssues]
            if _type(item) is not _int or item < _zero or item >= self.task.positives:
                return False
            fact = int(item)
            state[fact >> 4] |= 1 << (fact & 15)
        return True

    @micropython.viper
    def _find(self, text: ptr8, size: int, first: int, end: int, state: object) -> int:
        # Look up each line of `text` among the items from `first` to `end`; -1 if one is not there.
        # With a `state`, include them in it and count them. Without, return the first.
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
                if item < first or item >= end:
                    continue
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

    def spell(self, item: int) -> "tuple[str, ...]":
        """The names in an atom, or in an action numbered after the atoms."""
        terms = self.task.terms
        return tuple([self.words[terms[i]] for i in range(terms[item], terms[item + 1])])

    @micropython.viper
    def steps(self) -> object:
        """The task's plan, as tuples of names."""
        task = self.task
        terms = ptr16(task.terms)
        plan = ptr16(task.plan)
        names = self.words
        atoms = int(task.atoms)
        length = int(task.length)
        steps = [()] * task.length
        for at in range(length):
            i = terms[atoms + plan[at]]
            end = terms[atoms + plan[at] + 1]
            # Built whole where possible: each tuple made on the way would be garbage.
            if end - i >= 4:
                step = (
                    names[terms[i]],
                    names[terms[i + 1]],
                    names[terms[i + 2]],
                    names[terms[i + 3]],
                )
                i += 4
            elif end - i == 3:
                step = (names[terms[i]], names[terms[i + 1]], names[terms[i + 2]])
                i += 3
            else:
                step = (names[terms[i]],)
                i += 1
            while i < end:
                step += (names[terms[i]],)
                i += 1
            steps[at] = step
        return steps
