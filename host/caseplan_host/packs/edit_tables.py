"""The tables for editable facts and numbers, and for spare objects (docs/pack-format.md)."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from math import lcm
from typing import NamedTuple

from caseplan.field.edits import ABOVE, COST, GATE, RATE, SHUT, as_decimal
from caseplan.numbers.state import BIAS
from caseplan_host.errors import InputError
from caseplan_host.packs.numbers import Numbers
from caseplan_host.packs.operators import Operators
from caseplan_host.packs.pricing import Pricing, edit_scale
from caseplan_host.pddl import flags
from caseplan_host.task import SPARE, Atom, Linear, Task


class _Link(NamedTuple):
    kind: int
    entry: int
    base: Fraction
    edits: Sequence[tuple[int, Fraction]]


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
        _Link(GATE + ABOVE * strict, i, each.base, [edit[:2] for edit in each.edits])
        for i, (_, each, strict) in enumerate(gates)
    ]
    formulas: dict[tuple[int, ...], int] = {}
    rows: list[list[int]] = [[] for _ in units]
    for kind, entry, base, edits in (
        *links,
        *_costs(task, operators, pricing),
        *_sums(numbers),
    ):
        weights = [weight / units[index] for index, weight in edits]
        under = lcm(base.denominator, *(weight.denominator for weight in weights))
        formula = (kind, under, int(base * under), *(int(w * under) for w in weights))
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
            for (atom, value), unit in zip(task.editable.items(), units, strict=True)
            for word in _words(atom, Fraction(value) * unit)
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


def _words(atom: Atom, value: Fraction) -> list[int]:
    decimal = as_decimal(*value.as_integer_ratio())
    if decimal < 0:
        raise InputError(f"a pack cannot hold ({' '.join(atom)}): an editable has up to 17 digits")
    return [decimal + BIAS >> shift & 0xFFFF for shift in (0, 16, 32, 48)]


def _costs(task: Task, operators: Operators, pricing: Pricing) -> Iterator[_Link]:
    costs = [(RATE, row, price) for row, price in enumerate(pricing.prices)]
    for number, operator in enumerate(operators.all):
        action = task.actions[operator.action]
        if not action.extra_cost:
            costs.append((COST, number, Linear((), Fraction(action.cost), action.cost_edits)))
    entries = enumerate(pricing.durations, len(operators.all))
    costs += [(COST, entry, each) for entry, each in entries if not each.terms]
    for kind, entry, cost in costs:
        if edits := [(index, weight * pricing.unit) for index, weight, _ in cost.edits]:
            yield _Link(kind, entry, cost.base * pricing.unit, edits)


def _sums(numbers: Numbers | None) -> Iterator[_Link]:
    for row, each in enumerate(numbers.sums() if numbers else ()):
        if each.edits:
            yield _Link(each.kind, row, each.base, each.edits)
