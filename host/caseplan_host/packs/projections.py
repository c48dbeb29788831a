"""What uniform-cost search needs to know of a task: which parts of a state to store and compare."""

from collections import Counter
from collections.abc import Collection, Iterable

from caseplan_host.packs.scaling import effects
from caseplan_host.packs.tables import Layout


class Projection:
    """The facts are the core's, with negations and tests."""

    def __init__(self, layout: Layout) -> None:
        self.layout, task, self.operators = layout, layout.task, layout.operators.all
        self.width = layout.operators.facts // 16 + 1
        self.size = self.width + 3 * len(task.fluents)
        self.first_test = len(task.facts) + len(layout.operators.negated)
        self.fluents = {fluent for part in effects(task.actions) for fluent, _ in part.assignments}
        """Those that change."""
        self.facts = {fact for each in self.operators for fact in each.add + each.delete}
        self.facts |= self.tests_on(self.fluents)

    def tests_on(self, fluents: Iterable[int]) -> set[int]:
        """The facts that follow from any of them."""
        watchers = self.layout.numbers.watchers if self.layout.numbers else []
        return {self.first_test + test for fluent in fluents for test in watchers[fluent]}

    def words_of(self, fluent: int) -> tuple[int, int, int]:
        """Its places in a state: two for its value, and one for its slack."""
        at = self.width + 2 * fluent
        return at, at + 1, self.size - len(self.layout.task.fluents) + fluent

    def as_set(self, facts: Iterable[int]) -> list[int]:
        """The words of a set of facts."""
        bits = sum(1 << fact for fact in set(facts))
        return [bits >> 16 * word & 0xFFFF for word in range(self.width)]

    def rows(
        self, stored: Iterable[int], facts: Iterable[int], fluents: Collection[int]
    ) -> list[list[int]]:
        """The triggers, the stored words, their keys, and the operators with no trigger.

        The `stored` facts and all the changing fluents are kept, and the others given are compared.
        """
        keys = dict(enumerate(self.as_set(facts)))
        keys |= {word: 0xFFFF for fluent in fluents for word in self.words_of(fluent)}
        kept = {fact >> 4 for fact in stored} | {w for f in self.fluents for w in self.words_of(f)}
        places = [*sorted(kept), self.size]
        triggers = self._triggers()
        others = [
            n for n, each in enumerate(self.operators) if each.pre and triggers.isdisjoint(each.pre)
        ]
        return [self.as_set(triggers), places, [keys.get(word, 0) for word in places], others]

    def _triggers(self) -> set[int]:
        # For each operator a fact that is seldom true: one of a large group, or else of few users.
        rarity = {
            fact: len(group)
            for group in sorted(self.layout.operators.mutexes, key=len)
            for fact in group
        }
        users = Counter(fact for each in self.operators for fact in each.pre)
        best = Counter(
            max(each.pre, key=lambda fact: (rarity.get(fact, 1), -users[fact]))
            for each in self.operators
            if each.pre
        )
        # Its operators are tried as often as it is true. Those of no trigger are always tried.
        return {fact for fact, count in best.items() if users[fact] <= count * rarity.get(fact, 2)}
