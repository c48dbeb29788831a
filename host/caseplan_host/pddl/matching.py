"""Reading a problem file against a compiled task, without the task's actions.

A file is complete: it repeats what the pack takes as constant. It is accepted only if the pack's
plans and proofs are sure to hold for it as written.
"""

import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any

from caseplan_host.errors import InputError
from caseplan_host.pddl.expansion import Expander, TooLargeError, Universe
from caseplan_host.pddl.formulas import conjuncts
from caseplan_host.pddl.instance import Instance, read_instance
from caseplan_host.pddl.syntax import Node, Source, bracketed
from caseplan_host.task import Atom, Literal, Price, Problem, Task, Vocabulary

_AS_SAMPLE = "add this file to the samples"
_OWN_PACK = "train a separate pack on this file"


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
        }
        return json.dumps(fields, separators=(",", ":"), sort_keys=True)

    @classmethod
    def from_json(cls, text: str | bytes) -> "Signature":
        try:
            fields = json.loads(text)
            return cls(
                _restore_vocabulary(fields["vocabulary"]),
                {name: str(kind) for name, kind in fields["declared"].items()},
                frozenset(fields["optional"]),
                frozenset(fields["constant"]),
                frozenset(fields["consulted"]),
                frozenset(map(_names, fields["constant_facts"])),
                frozenset(map(_names, fields["facts"])),
                {
                    _names(term): Price(value, tuple(map(_names, guards)))
                    for term, value, guards in fields["prices"]
                },
            )
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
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
    )


def read_problem(source: Source, signature: Signature) -> Problem:
    """Read a problem file, or refuse it with the difference and the remedy."""
    return match_instance(read_instance(source, signature.vocabulary), signature)


def match_instance(instance: Instance, signature: Signature) -> Problem:
    _compare_objects(instance, signature)
    _compare_facts(instance, signature)
    _compare_prices(instance, signature)
    state = sorted(fact for fact in instance.facts if fact[0] not in signature.constant)
    try:
        goals, impossible = _expand_goal(instance, signature)
    except TooLargeError as error:
        raise instance.goal_node.error(f"the goal {error}") from error
    return Problem(instance.name, tuple(state), goals, impossible)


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
    return Vocabulary(fields["domain"], types, fields["constants"], predicates, functions)


def _compare_objects(instance: Instance, signature: Signature) -> None:
    refuse = instance.objects_node.error
    for name, kind in instance.objects.items():
        if name not in signature.declared:
            raise refuse(f"the pack does not know the object {name}; {_AS_SAMPLE} and train again")
        if kind != signature.declared[name]:
            raise refuse(
                f"{name} is of type {kind} here, but of type {signature.declared[name]} in the "
                f"pack's samples; {_OWN_PACK}"
            )
    for name in signature.declared:
        if name not in instance.objects and name not in signature.optional:
            raise refuse(
                f"the object {name} is missing: the pack's samples have it, and plans could "
                f"depend on it; declare it here, or {_OWN_PACK}"
            )


def _compare_facts(instance: Instance, signature: Signature) -> None:
    """Refuse the first difference, with the options for them all: training takes a while."""
    differences = list(_differences(instance, signature))
    if differences:
        fact, node, cause = differences[0]
        options = dict.fromkeys(f"--sensed {each[0]}" for each, _, _ in differences)
        remedy = f"train with {' '.join(options)}, or {_AS_SAMPLE}"
        raise node.error(f"{bracketed(fact)} {cause}; {remedy}")


def _differences(instance: Instance, signature: Signature) -> Iterator[tuple[Atom, Node, str]]:
    for fact, node in instance.facts.items():
        if fact[0] in signature.consulted and fact not in signature.constant_facts:
            yield fact, node, "is true here, but the pack takes it as always false"
        if fact[0] not in signature.constant and fact not in signature.facts:
            yield fact, node, "cannot arise from the pack's samples, so the pack has no room for it"
    for fact in sorted(signature.constant_facts - instance.facts.keys()):
        if fact[0] in signature.consulted and _present(fact, instance):
            yield fact, instance.init_node, "is missing here, but the pack takes it as always true"


def _compare_prices(instance: Instance, signature: Signature) -> None:
    for term, price in signature.prices.items():
        value, node = instance.values.get(term, (None, instance.init_node))
        matters = _present(term, instance) and all(fact in instance.facts for fact in price.guards)
        if matters and value != price.value:
            here, there = ("undefined" if v is None else v for v in (value, price.value))
            remedy = _AS_SAMPLE if price.value is None else _OWN_PACK
            raise node.error(
                f"the cost {bracketed(term)} is {here} here, but {there} in the pack's samples; "
                f"costs are fixed in a pack, so {remedy}"
            )


def _present(atom: Atom, instance: Instance) -> bool:
    return all(name in instance.objects for name in atom[1:])


def _expand_goal(
    instance: Instance, signature: Signature
) -> tuple[tuple[tuple[Literal, ...], ...], tuple[Literal, ...]]:
    """The goal's alternatives over the file's own objects or, if it has none, the reasons."""
    expander = Expander(
        Universe(signature.vocabulary, instance.objects),
        lambda atom: atom in instance.facts if atom[0] in signature.constant else None,
    )
    parts, blamed = [], []
    for conjunct in conjuncts(instance.goal):
        expander.refuted = []
        parts.append(expander.expand(conjunct, {}))
        if not parts[-1]:
            blamed += expander.refuted
    expander.refuted = blamed
    goals = sorted(tuple(sorted(literals)) for literals in expander.conjoin(parts))
    return tuple(goals), () if goals else tuple(sorted(set(blamed)))
