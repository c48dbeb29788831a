"""PDDL problem files, read and written without the product's help."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace

Atom = tuple[str, ...]
Expression = str | list["Expression"]


@dataclass(frozen=True)
class Problem:
    """A problem whose goal is a conjunction of atoms."""

    domain: str
    objects: tuple[str, ...]
    """The words of the :objects section, types included."""
    init: frozenset[Atom]
    goal: tuple[Atom, ...]
    numbers: tuple[str, ...] = ()
    """The (= ...) entries of :init, as text."""
    metric: str = ""

    def facts(self, predicate: str) -> list[Atom]:
        """The arguments of each initial fact of a predicate, in order."""
        return sorted(atom[1:] for atom in self.init if atom[0] == predicate)

    def those(self, predicate: str) -> list[str]:
        """The objects of which a one-place predicate holds."""
        return [name for (name,) in self.facts(predicate)]

    def mapping(self, predicate: str) -> dict[str, str]:
        """A two-place predicate, as a function of its first argument."""
        return {first: second for first, second in self.facts(predicate)}

    def varied(self, dropped: set[str], state: Iterable[Atom], goal: Iterable[Atom]) -> "Problem":
        """This problem with `state` in place of the `dropped` predicates, and a new goal."""
        kept = {atom for atom in self.init if atom[0] not in dropped}
        return replace(self, init=frozenset(kept.union(state)), goal=tuple(goal))

    def text(self, name: str) -> str:
        init = [f"({' '.join(atom)})" for atom in sorted(self.init)] + list(self.numbers)
        goal = [f"({' '.join(atom)})" for atom in self.goal]
        indent = "\n    "
        return (
            f"(define (problem {name})\n  (:domain {self.domain})\n"
            f"  (:objects {' '.join(self.objects)})\n"
            f"  (:init{indent}{indent.join(init)})\n"
            f"  (:goal (and{indent}{indent.join(goal)}))\n  {self.metric})\n"
        )


def parse(text: str) -> Problem:
    stack: list[list[Expression]] = [[]]
    for word in re.findall(r"[()]|[^\s()]+", re.sub(r";.*", "", text.lower())):
        if word == "(":
            stack.append([])
        else:
            finished = stack.pop() if word == ")" else word
            stack[-1].append(finished)
    sections = {_text(section[0]): section[1:] for section in stack[0][0][1:]}
    init, (goal,) = sections[":init"], sections[":goal"]
    return Problem(
        domain=_text(sections[":domain"][0]),
        objects=_words(sections.get(":objects", [])),
        init=frozenset(_words(entry) for entry in init if entry[0] != "="),
        goal=tuple(map(_words, goal[1:] if goal[0] == "and" else [goal])),
        numbers=tuple(_text(entry) for entry in init if entry[0] == "="),
        metric=_text([":metric", *sections[":metric"]]) if ":metric" in sections else "",
    )


def _words(expression: Expression) -> tuple[str, ...]:
    return tuple(map(_text, expression))


def _text(expression: Expression) -> str:
    return expression if isinstance(expression, str) else f"({' '.join(_words(expression))})"
