"""Ground conditions in disjunctive normal form, and their algebra, within a budget of steps."""

from collections.abc import Collection, Iterable
from dataclasses import replace

from caseplan_host.pddl import limits
from caseplan_host.pddl.arithmetic import OPPOSITE, RELATIONS, RefusalError, Sum, bound_on
from caseplan_host.task import Atom, Bound, Literal

Condition = tuple[Atom | Bound, bool]
"""A literal or a comparison. `x < 1` is kept as `x >= 1` being false, so that the two clash."""
Conjunction = frozenset[Condition]
Alternatives = list[Conjunction]
"""They hold if one of them does. None contains another."""

NO_CONDITION: Conjunction = frozenset()
ALWAYS: Alternatives = [NO_CONDITION]


def only(atom: Atom | Bound, value: bool) -> Alternatives:
    return [frozenset([(atom, value)])]


def compare(difference: Sum, relation: str) -> Alternatives:
    """`difference RELATION 0`."""
    if not difference.terms:
        return ALWAYS if RELATIONS[relation](difference.constant, 0) else []
    bound = bound_on(difference, relation)
    if bound.relation[0] == "<":
        return only(replace(bound, relation=OPPOSITE[bound.relation]), False)
    return only(bound, True)


def literals_of(conjunction: Iterable[Condition]) -> list[Literal]:
    return [(atom, value) for atom, value in conjunction if not isinstance(atom, Bound)]


def bounds_of(conjunction: Iterable[Condition]) -> list[Bound]:
    return [
        bound if value else replace(bound, relation=OPPOSITE[bound.relation])
        for bound, value in conjunction
        if isinstance(bound, Bound)
    ]


def needs(conjunction: Conjunction, name: str) -> bool:
    """Whether it fails in every state that has no fact about this object."""
    return any(value and name in atom[1:] for atom, value in literals_of(conjunction))


def opposed(some: Iterable[Condition], others: Collection[Condition]) -> bool:
    return any((atom, not value) in others for atom, value in some)


class Algebra:
    def __init__(self) -> None:
        self.steps = 0
        self.refuted: list[Literal] | None = None
        """If a list, it collects the literals that ruled an alternative out."""

    def spend(self, steps: int) -> None:
        self.steps += steps
        if self.steps > limits.EXPANSION_STEPS:
            raise RefusalError(
                f"takes more than the limit of {limits.EXPANSION_STEPS:,} steps to expand; "
                "use fewer objects, quantifiers or disjunctions"
            )

    def conjoin(self, parts: Iterable[Alternatives]) -> Alternatives:
        common: set[Condition] = set()
        choices = []
        for part in parts:
            if not part:
                return []
            if len(part) == 1:
                common |= part[0]
            else:
                choices.append(part)
        if self._clash(common, common):
            return []
        result = [frozenset(common)]
        for choice in choices:
            longest = max(map(len, result), default=0) + max(map(len, choice))
            self.spend(len(result) * len(choice) * (1 + longest // 4))
            result = self._minimal(
                left | right for left in result for right in choice if not self._clash(right, left)
            )
        return result

    def disjoin(self, parts: Iterable[Alternatives]) -> Alternatives:
        found: Alternatives = []
        for part in parts:
            if part == ALWAYS:
                return ALWAYS
            found += part
        return self._minimal(found)

    def negate(self, alternatives: Alternatives) -> Alternatives:
        def denials(atom: Atom | Bound, value: bool) -> Alternatives:
            if isinstance(atom, Bound) and atom.relation == "=":
                difference = Sum(atom.terms, -atom.value)
                return compare(difference, "<") + compare(difference, ">")
            return only(atom, not value)

        # Sorted, so that the work done does not depend on the order of a set.
        return self.conjoin(
            self.disjoin(denials(*condition) for condition in sorted(conjunction, key=repr))
            for conjunction in alternatives
        )

    def _clash(self, some: Iterable[Condition], others: Collection[Condition]) -> bool:
        clashes = [atom for atom, value in some if (atom, not value) in others]
        if self.refuted is not None:
            self.refuted += literals_of((atom, each) for atom in clashes for each in (False, True))
        return bool(clashes)

    def _minimal(self, conjunctions: Iterable[Conjunction]) -> Alternatives:
        kept: Alternatives = []
        shorter: Alternatives = []
        for conjunction in sorted(dict.fromkeys(conjunctions), key=len):
            if kept and len(conjunction) > len(kept[-1]):
                shorter = kept.copy()
            self.spend(1 + len(shorter) // 16)
            if not any(map(conjunction.issuperset, shorter)):
                kept.append(conjunction)
            if len(kept) > limits.ALTERNATIVES:
                raise RefusalError(
                    f"has a condition with more than the limit of {limits.ALTERNATIVES:,} "
                    "alternatives, once its quantifiers and disjunctions are expanded"
                )
        return kept
