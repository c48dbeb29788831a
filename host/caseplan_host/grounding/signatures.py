"""What a pack records of its task, for problem files to be checked against."""

import json
from dataclasses import asdict, dataclass
from fractions import Fraction
from typing import Any

from caseplan_host.errors import InputError
from caseplan_host.pddl.arithmetic import TOTAL_COST, plain
from caseplan_host.task import Atom, Price, Task, Vocabulary


@dataclass(frozen=True)
class Signature:
    """What a problem file is checked against. The fields mean what they do in `Task`."""

    vocabulary: Vocabulary
    declared: dict[str, str]
    optional: frozenset[str]
    constant: frozenset[str]
    consulted: frozenset[str]
    constant_facts: frozenset[Atom]
    facts: frozenset[Atom]
    prices: dict[Atom, Price]
    fluents: tuple[Atom, ...]
    changed: frozenset[str]
    ignored: frozenset[str]
    durative: bool
    factors: frozenset[str]
    metric: tuple[tuple[Atom, Fraction], ...]
    shorthands: dict[Atom, str]
    editable: dict[Atom, Fraction | bool]
    timed: frozenset[str]
    sequential: bool

    def to_json(self) -> str:
        fields = {
            "vocabulary": asdict(self.vocabulary),
            "declared": self.declared,
            "optional": sorted(self.optional),
            "constant": sorted(self.constant),
            "consulted": sorted(self.consulted),
            "constant_facts": sorted(self.constant_facts),
            "facts": sorted(self.facts),
            "prices": [
                (term, price.value, price.guards) for term, price in sorted(self.prices.items())
            ],
            "fluents": self.fluents,
            "changed": sorted(self.changed),
            "ignored": sorted(self.ignored),
            "durative": self.durative,
            "factors": sorted(self.factors),
            "metric": self.metric,
            "shorthands": list(self.shorthands.items()),
            "timed": sorted(self.timed),
            "sequential": self.sequential,
        } | ({"editable": list(self.editable.items())} if self.editable else {})
        return json.dumps(fields, separators=(",", ":"), sort_keys=True, default=str)

    @classmethod
    def from_json(cls, text: str | bytes) -> "Signature":
        try:
            fields = json.loads(text)
            fields = _before_numbers(fields["vocabulary"]["functions"]) | fields
            return cls(
                _restore_vocabulary(fields["vocabulary"]),
                {name: str(kind) for name, kind in fields["declared"].items()},
                frozenset(fields["optional"]),
                frozenset(fields["constant"]),
                frozenset(fields["consulted"]),
                frozenset(map(_names, fields["constant_facts"])),
                frozenset(map(_names, fields["facts"])),
                {
                    _names(term): Price(value and plain(_number(value)), tuple(map(_names, guards)))
                    for term, value, guards in fields["prices"]
                },
                tuple(map(_names, fields["fluents"])),
                frozenset(fields["changed"]),
                frozenset(fields["ignored"]),
                bool(fields["durative"]),
                frozenset(fields["factors"]),
                tuple((_names(term), _number(weight)) for term, weight in fields["metric"]),
                {_names(fact): str(text) for fact, text in fields["shorthands"]},
                {
                    _names(atom): value if isinstance(value, bool) else _number(value)
                    for atom, value in fields.get("editable", ())
                },
                frozenset(fields.get("timed", ())),
                bool(fields.get("sequential", True)),
            )
        except (
            ValueError,
            KeyError,
            TypeError,
            AttributeError,
            ArithmeticError,
            RecursionError,
        ) as error:
            raise InputError("the pack's record of its domain is damaged; train again") from error


def signature(task: Task) -> Signature:
    return Signature(
        task.vocabulary,
        task.declared,
        task.optional,
        task.constant,
        task.consulted,
        task.constant_facts,
        frozenset(task.facts),
        task.prices,
        task.fluents,
        task.changed,
        task.ignored,
        task.durative,
        task.factors,
        task.metric,
        task.shorthands,
        task.editable,
        task.timed,
        task.sequential,
    )


def _before_numbers(functions: dict[str, Any]) -> dict[str, Any]:
    """What a record of format 1, whose only changing number is the cost, leaves unsaid."""
    costs = [name for name in TOTAL_COST if name in functions]
    return {
        "fluents": [],
        "changed": costs,
        "ignored": costs,
        "durative": False,
        "factors": [],
        "metric": [([name], 1) for name in costs],
        "shorthands": [],
    }


def _number(text: int | str) -> Fraction:
    numerator, _, denominator = str(text).partition("/")
    return Fraction(int(numerator), int(denominator or 1))


def _names(words: Any) -> tuple[str, ...]:  # noqa: ANN401
    if not words or not all(isinstance(word, str) for word in words):
        raise ValueError(words)
    return tuple(words)


def _restore_vocabulary(fields: dict[str, Any]) -> Vocabulary:
    types = {name: _names(ancestors) for name, ancestors in fields["types"].items()}
    if not types.keys() >= {"object", *fields["constants"].values()}:
        raise ValueError(types)
    predicates, functions = (
        {name: tuple(map(_names, arguments)) for name, arguments in fields[key].items()}
        for key in ("predicates", "functions")
    )
    rules, borrowed = (tuple(map(str, fields.get(key, ()))) for key in ("rules", "borrowed"))
    constants = fields["constants"]
    return Vocabulary(fields["domain"], types, constants, predicates, functions, rules, borrowed)
