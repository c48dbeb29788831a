"""A loaded pack's numbered tables, by name."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property

from caseplan import Planner
from caseplan.model.names import spell_steps
from caseplan.model.strategy import JOBS_ONLY, LIFTED_GOALS
from caseplan.routes.shortest_paths import DERIVED
from caseplan_host.task import Atom

NOT = "not "
"""Begins the name of a predicate's negation."""


def row(table: Sequence[int], number: int) -> Sequence[int]:
    """One row of a table of rows."""
    return table[table[number] : table[number + 1]]


def members(bits: Iterable[int]) -> set[int]:
    """The facts in a set of words."""
    return {16 * at + i for at, word in enumerate(bits) if word for i in range(16) if word >> i & 1}


def as_words(facts: Iterable[int], count: int) -> "array[int]":
    """The reverse."""
    words = array("H", bytes(2 * count))
    for fact in facts:
        words[fact >> 4] |= 1 << (fact & 15)
    return words


class Tables:
    """Names are those that training gave, whatever a program has bound since."""

    def __init__(self, planner: Planner) -> None:
        self.planner = planner
        w = self.w = planner.parts.w
        sizes, self.store = w.sizes, planner.parts.store
        self.jobs_only = planner.parts.strategy.kind == JOBS_ONLY
        self.lifted = planner.parts.strategy.kind == LIFTED_GOALS
        self.symmetry = bytes(planner.pack.read(b"SYMM", True))
        self.first_test = sizes.positives + sizes.negations
        """The state bits from here on stand for comparisons of numbers."""
        self.words = planner.pack.read(b"WORD").decode().split(" ")[:-1]
        for symbol in {row(w.terms, fact)[0] for fact in range(sizes.positives, self.first_test)}:
            self.words[symbol] = NOT + self.words[symbol]
        self.schemas = self._numbered(0, sizes.first_predicate)
        self.predicates = self._numbered(sizes.first_predicate, sizes.first_object)
        self.objects = self._numbered(sizes.first_object, len(self.words))
        self.atoms = [tuple(self.words[i] for i in row(w.terms, a)) for a in range(sizes.atoms)]
        self.tests = {atom[0] for atom in self.atoms[self.first_test : w.facts]}
        self.atom_numbers = {atom: number for number, atom in enumerate(self.atoms)}

    @cached_property
    def actions(self) -> list[Atom]:
        """Each action's name."""
        names, every = self.planner.parts.names, array("H", range(self.w.actions))
        trained = dict(zip(names.words, self.words, strict=False))
        return [
            (schema, *(trained[name].removeprefix(NOT) for name in objects))
            for schema, *objects in spell_steps(names, every, 0, len(every))
        ]

    @cached_property
    def action_numbers(self) -> dict[Atom, list[int]]:
        """A precondition with alternatives makes several actions of one name."""
        numbers = defaultdict(list)
        for number, name in enumerate(self.actions):
            numbers[name].append(number)
        return dict(numbers)

    @cached_property
    def kinds(self) -> dict[str, int]:
        """Each object's kind, as a bit."""
        kinds = self.planner.pack.read(b"KIND")
        return {name: kinds[word] for name, word in self.objects.items()}

    @cached_property
    def admitted(self) -> Sequence[int]:
        """For each schema, a row that begins with the kinds that each argument admits."""
        return self.planner.pack.read_words(b"SCHM")

    @cached_property
    def groups(self) -> dict[int, list[int]]:
        """For each fact, the groups of facts that exclude each other and have it."""
        table, groups = self.planner.pack.read_words(b"MUTX"), defaultdict(list)
        for group in range(self.w.sizes.groups):
            for fact in row(table, group):
                groups[fact].append(group)
        return groups

    @cached_property
    def routed(self) -> frozenset[int]:
        """The movers' places, if cases hold no routes. They then take every place as true."""
        if self.w.origin is self.w.initial:
            return frozenset()
        roles = self.planner.pack.read_words(b"ROLE")
        return frozenset(fact for fact, role in enumerate(roles) if role < DERIVED)

    @cached_property
    def _chores(self) -> frozenset[int]:
        return frozenset(self.planner.pack.read_words(b"CHOR") if self.routed else ())

    def is_route(self, action: int) -> bool:
        """Whether an action is left out of cases: a move, or one that only serves moves."""
        return action in self._chores or not self.routed.isdisjoint(row(self.w.add, action))

    def _numbered(self, first: int, end: int) -> dict[str, int]:
        return {self.words[word]: word for word in range(first, end)}
