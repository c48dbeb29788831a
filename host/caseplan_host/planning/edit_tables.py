"""The tables for editable facts and numbers, and for spare objects (docs/pack-format.md)."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from math import lcm
from typing import NamedTuple

from caseplan.field.edits import COST, GATE, RESULT, SHUT, TEST
from caseplan_host.pddl import flags
from caseplan_host.planning.numbers import Numbers, as_stored
from caseplan_host.planning.operators import Operators
from caseplan_host.planning.pricing import Pricing, edit_scale
from caseplan_host.task import SPARE, Linear, Task


class _Link(NamedTuple):
    kind: int
    entry: int
    base: Fraction
    edits: Sequence[tuple[int, Fraction]]
    strict: bool = False


class EditTables(NamedTuple):
    links: list[list[int]]
    values: list[int]
    gates: list[int]
    keys: list[int]
    formulas: str


def edit_tables(
    task: Task, operators: Operators, numbers: Numbers | None, pricing: Pricing
) -> EditTables:
    """The sections EDIT, EDEF, GATE, EKEY and EFRM."""
    scale = edit_scale(task)
    units = [1 if isinstance(value, bool) else scale for value in task.editable.values()]
    gates = list(_gates(task))
    links = [
        _Link(GATE, i, each.base, [edit[:2] for edit in each.edits], strict)
        for i, (_, each, strict) in enumerate(gates)
    ]
    formulas: dict[tuple[int, ...], int] = {}
    rows: list[list[int]] = [[] for _ in units]
    for kind, entry, base, edits, strict in (
        *links,
        *_costs(task, operators, pricing.unit),
        *_sums(numbers, pricing),
    ):
        weights = [weight / units[index] for index, weight in edits]
        under = lcm(base.denominator, *(weight.denominator for weight in weights))
        formula = (kind, under, int(base * under) - strict, *(int(w * under) for w in weights))
        for index, _ in edits:
            number = formulas.setdefault(formula, len(formulas))
            rows[index] += [number, entry, *(index for index, _ in edits)]

    kinds = {atom[0]: isinstance(value, bool) for atom, value in task.editable.items()}
    symbols = list(kinds)
    number = {name: i + 1 for i, name in enumerate(sorted(task.objects))}
    width = max(map(len, task.editable))
    keys = [[symbols.index(a[0]), *(number[name] for name in a[1:])] for a in task.editable]
    lines = [[name for name in kinds if kinds[name] == fact] for fact in (True, False)]
    return EditTables(
        rows,
        [
            word
            for value, unit in zip(task.editable.values(), units, strict=True)
            for word in as_stored(int(value * unit))
        ],
        [
            action | SHUT * (each.constant <= 0 if strict else each.constant < 0)
            for action, each, strict in gates
        ],
        [part for key in keys for part in key + [0] * (width - len(key))],
        "\n".join(" ".join(map(str, line)) for line in (*lines, [scale], *formulas)),
    )


def spare_rows(task: Task, objects: Sequence[str], first_object: int) -> list[list[int]]:
    """The section SPAR."""
    facts = {fact: number + 1 for number, fact in enumerate(task.facts)}
    return [
        [
            word,
            facts.get(flags.absent(name), 0),
            *(number for number, fluent in enumerate(task.fluents) if name in fluent[1:]),
        ]
        for word, name in enumerate(objects, first_object)
        if name.startswith(SPARE)
    ]


def _gates(task: Task) -> Iterator[tuple[int, Linear, bool]]:
    # Each one's action, what must not be negative, and whether it must not be zero either.
    for number, action in enumerate(task.actions):
        for gate in action.gates:
            each = gate.expression
            yield number, each, gate.relation == ">"
            if gate.relation == "=":
                edits = tuple((index, -weight, value) for index, weight, value in each.edits)
                yield number, Linear((), -each.constant, edits), False


def _costs(task: Task, operators: Operators, unit: Fraction) -> Iterator[_Link]:
    for number, operator in enumerate(operators.all):
        action = task.actions[operator.action]
        if action.cost_edits and not action.extra_cost:
            cost = Linear((), Fraction(action.cost), action.cost_edits)
            yield _Link(COST, number, cost.base * unit, [(i, w * unit) for i, w, _ in cost.edits])


def _sums(numbers: Numbers | None, pricing: Pricing) -> Iterator[_Link]:
    if numbers:
        rows = [(TEST, test) for test in numbers.tests]
        rows += [(RESULT, result) for _, result in numbers.results]
        rows += [(TEST, price) for price in sorted(set(filter(None, pricing.prices())))]
        for row, (kind, each) in enumerate(rows):
            if each.edits:
                yield _Link(kind, row, each.base, each.edits, each.strict)
