"""What a case asks of the numbers: its steps' comparisons, regressed to its start."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import groupby, islice

from caseplan_host.packs.numbers import spell_number, spell_sum
from caseplan_host.packs.scaling import normalized
from caseplan_host.task import Action, Atom, Bound, Linear, Task

_MOST_BINDINGS = 200
_MOST_TRIES = 50_000  # of an action for a step, in one case


class Regressor:
    """Works the conditions out for the cases of one task."""

    def __init__(self, task: Task) -> None:
        self.task = task
        by_schema = groupby(task.actions, key=lambda action: action.name[0])
        self.schemas = {name: list(actions) for name, actions in by_schema}
        self._tries = 0

    def conditions(self, steps: Sequence[Atom]) -> list[str]:
        """Such as "battery >= 17". Names that begin with ? are variables.

        A bound that depends on what they stand for is a range, over the first bindings found.
        """
        self._tries = 0
        found: dict[tuple[str, str], set[Fraction]] = defaultdict(set)
        for actions, binding in islice(self._instances(steps, [], {}), _MOST_BINDINGS):
            variable = {name: term for term, name in binding.items()}
            for bound in self._regress(actions):
                terms = [((a[0], *(variable.get(n, n) for n in a[1:])), w) for a, w in bound.terms]
                found[spell_sum(terms), bound.relation].add(bound.value)
        return [
            f"{left} {relation} {' to '.join(map(spell_number, sorted({min(seen), max(seen)})))}"
            for (left, relation), seen in sorted(found.items())
        ]

    def _instances(
        self, steps: Sequence[Atom], done: list[Action], binding: dict[str, str]
    ) -> Iterator[tuple[list[Action], dict[str, str]]]:
        if len(done) == len(steps):
            yield done, binding
            return
        step = steps[len(done)]
        for action in self.schemas[step[0]]:
            self._tries += 1
            if self._tries > _MOST_TRIES:
                return
            more = dict(binding)
            pairs = zip(step[1:], action.name[1:], strict=True)
            if all((more.setdefault(t, name) if t[0] == "?" else t) == name for t, name in pairs):
                yield from self._instances(steps, [*done, action], more)

    def _regress(self, actions: Sequence[Action]) -> list[Bound]:
        # Each fluent is followed in terms of the start, until an effect's condition decides it.
        values: dict[int, Linear] = {}
        tightest: dict[object, Bound] = {}
        for action in actions:
            for comparison in action.comparisons:
                each = _substitute(comparison.expression, values)
                if terms := tuple((self.task.fluents[f], weight) for f, weight in each.terms):
                    bound = normalized(Bound(terms, comparison.relation, -each.constant))
                    old = tightest.setdefault((bound.terms, bound.relation), bound)
                    if (bound.value > old.value) == (">" in bound.relation):
                        tightest[bound.terms, bound.relation] = bound
            if any(effect.assignments for effect in action.conditional):
                break
            values |= {fluent: _substitute(value, values) for fluent, value in action.assignments}
        return list(tightest.values())


def _substitute(expression: Linear, values: dict[int, Linear]) -> Linear:
    weights: dict[int, Fraction] = defaultdict(Fraction)
    constant = expression.constant
    for fluent, weight in expression.terms:
        value = values.get(fluent, Linear(((fluent, Fraction(1)),), Fraction(0)))
        constant += weight * value.constant
        for other, factor in value.terms:
            weights[other] += weight * factor
    return Linear(tuple(sorted(term for term in weights.items() if term[1])), constant)
