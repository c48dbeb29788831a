"""Expanding quantifiers and disjunction: from a formula to its ground alternatives."""

from collections.abc import Callable, Iterable, Iterator, Mapping

from caseplan_host.pddl import limits
from caseplan_host.pddl.formulas import Formula, Junction, Quantifier, Test, Type
from caseplan_host.task import Atom, Literal, Vocabulary

Conjunction = frozenset[Literal]
Binding = dict[str, str]

_ALWAYS: list[Conjunction] = [frozenset()]


class TooLargeError(Exception):
    """A limit was passed. The message goes on from "the goal" or "the action NAME"."""


class Universe:
    """The objects of each type, sorted."""

    def __init__(self, vocabulary: Vocabulary, declared: Mapping[str, str]) -> None:
        self.types = {
            name: frozenset(vocabulary.types[declared[name]]) for name in sorted(declared)
        }
        self._members: dict[Type, list[str]] = {}

    def __getitem__(self, kind: Type) -> list[str]:
        if kind not in self._members:
            self._members[kind] = [
                name for name, types in self.types.items() if not types.isdisjoint(kind)
            ]
        return self._members[kind]


def substitute(atom: Atom, binding: Binding) -> Atom:
    return tuple([binding.get(term, term) for term in atom])


def needs(literals: Iterable[Literal], name: str) -> bool:
    """Whether these literals fail in every state that has no fact about this object."""
    return any(value and name in atom[1:] for atom, value in literals)


class Expander:
    """Puts formulas into disjunctive normal form, within one budget of steps for them all.

    `fixed` gives an atom's value if it has the same one in every state, and None otherwise.
    """

    def __init__(self, universe: Universe, fixed: Callable[[Atom], bool | None]) -> None:
        self.universe = universe
        self.fixed = fixed
        self.steps = 0
        self.refuted: list[Literal] | None = None
        """If a list, it collects the literals that ruled an alternative out."""
        self.essential: set[str] = set()
        """The objects that sway a quantifier even in a state with no fact about them."""

    def spend(self, steps: int) -> None:
        self.steps += steps
        if self.steps > limits.EXPANSION_STEPS:
            raise TooLargeError(
                f"takes more than the limit of {limits.EXPANSION_STEPS:,} steps to expand; "
                "use fewer objects, quantifiers or disjunctions"
            )

    def expand(self, formula: Formula, binding: Binding) -> list[Conjunction]:
        """The formula holds if one of these does. None of them contains another."""
        self.spend(1)
        if isinstance(formula, Test):
            atom = substitute(formula.atom, binding)
            value = atom[1] == atom[2] if atom[0] == "=" else self.fixed(atom)
            if value is None:
                return [frozenset([(atom, formula.value)])]
            if value == formula.value:
                return _ALWAYS
            if self.refuted is not None:
                self.refuted.append((atom, formula.value))
            return []
        if isinstance(formula, Junction):
            parts = (self.expand(part, binding) for part in formula.parts)
        else:
            parts = self._instances(formula, binding)
        return self.conjoin(parts) if formula.every else self._disjoin(parts)

    def conjoin(self, parts: Iterable[list[Conjunction]]) -> list[Conjunction]:
        common: set[Literal] = set()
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

    def _instances(self, formula: Quantifier, binding: Binding) -> Iterator[list[Conjunction]]:
        for name in self.universe[formula.variable.type]:
            part = self.expand(formula.body, {**binding, formula.variable.name: name})
            if formula.every:
                neutral = any(
                    all(not value and name in atom[1:] for atom, value in literals)
                    for literals in part
                )
            else:
                neutral = all(needs(literals, name) for literals in part)
            if not neutral:
                self.essential.add(name)
            self.spend(2 + len(part))
            yield part

    def _disjoin(self, parts: Iterable[list[Conjunction]]) -> list[Conjunction]:
        found: list[Conjunction] = []
        for part in parts:
            if part == _ALWAYS:
                return _ALWAYS
            found += part
        return self._minimal(found)

    def _clash(self, some: Iterable[Literal], others: Conjunction | set[Literal]) -> bool:
        clashes = [atom for atom, value in some if (atom, not value) in others]
        if self.refuted is not None:
            self.refuted += [(atom, value) for atom in clashes for value in (False, True)]
        return bool(clashes)

    def _minimal(self, conjunctions: Iterable[Conjunction]) -> list[Conjunction]:
        kept: list[Conjunction] = []
        shorter: list[Conjunction] = []
        for conjunction in sorted(dict.fromkeys(conjunctions), key=len):
            if kept and len(conjunction) > len(kept[-1]):
                shorter = kept.copy()
            self.spend(1 + len(shorter) // 16)
            if not any(map(conjunction.issuperset, shorter)):
                kept.append(conjunction)
            if len(kept) > limits.ALTERNATIVES:
                raise TooLargeError(
                    f"has a condition with more than the limit of {limits.ALTERNATIVES:,} "
                    "alternatives, once its quantifiers and disjunctions are expanded"
                )
        return kept
