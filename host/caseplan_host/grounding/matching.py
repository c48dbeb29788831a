"""Reading a problem file against a compiled task, without the task's actions.

A file is complete: it repeats what the pack takes as constant. It is accepted only if the pack's
plans and proofs are sure to hold for it as written.
"""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction

from caseplan_host.grounding.goals import GoalReader
from caseplan_host.grounding.signatures import Signature
from caseplan_host.grounding.spares import bind_objects
from caseplan_host.pddl import flags
from caseplan_host.pddl.formulas import tests_in
from caseplan_host.pddl.instance import Instance, read_instance
from caseplan_host.pddl.metrics import cost_weights
from caseplan_host.pddl.syntax import Node, Source, bracketed
from caseplan_host.pddl.writer import write_number, write_sum
from caseplan_host.task import Atom, Problem

_AS_SAMPLE = "add this file to the samples"
_OWN_PACK = "train a separate pack on this file"


def read_problem(source: Source, signature: Signature) -> Problem:
    """Read a problem file, or refuse it with the difference and the remedy."""
    return match_instance(read_instance(source, signature.vocabulary), signature)


def match_instance(instance: Instance, signature: Signature) -> Problem:
    signature, bound = bind_objects(instance, signature)
    goal = GoalReader(instance, signature)
    for fact, node in instance.facts.items():
        if fact[0] in goal.definitions:
            raise node.error(f"{fact[0]} is derived, so a problem cannot state {bracketed(fact)}")
    _compare_objects(instance, signature)
    _compare_facts(instance, signature)
    _compare_prices(instance, signature)
    _compare_metrics(instance, signature)
    state = {fact for fact in instance.facts if fact[0] not in signature.constant}
    state |= {flags.absent(name) for name in signature.declared if name not in instance.objects}
    state |= set(_undefined(instance, signature))
    values = [(f, instance.values.get(f, (Fraction(0),))[0]) for f in signature.fluents]
    start = Problem(instance.name, tuple(sorted(state & signature.facts)), ())
    edits = tuple(_edits(instance, signature)) if signature.editable else None
    start = replace(start, values=tuple(values), edits=edits, bound=tuple(bound.items()))
    return _with_events(goal.complete(start), instance, signature)


def _with_events(problem: Problem, instance: Instance, signature: Signature) -> Problem:
    wanted = {atom for goal in problem.goals + problem.wishes for atom, _ in goal}
    tested = {test.atom[0] for test in tests_in(instance.goal)} if signature.shorthands else ()
    for (_, atom, _), node in instance.events.items():
        if atom[0] not in signature.timed:
            raise node.error(
                f"no event may change {atom[0]} in this pack; train with --timed {atom[0]}, or"
                f" {_AS_SAMPLE}"
            )
        if atom not in signature.facts:
            raise node.error(f"the pack has no room for {bracketed(atom)}; {_AS_SAMPLE}")
        if atom in wanted or atom[0] in tested:
            raise node.error(
                f"this changes {bracketed(atom)}, so the goal may not ask for it; make it a"
                " condition of an action"
            )
    return replace(problem, events=tuple(sorted(instance.events)))


def missed_objects(instance: Instance, signature: Signature) -> list[str]:
    """The objects that it lacks, and that the task cannot do without."""
    return [
        name
        for name in signature.declared
        if name not in instance.objects
        and name not in signature.optional
        and flags.absent(name) not in signature.facts
    ]


def other_prices(instance: Instance, signature: Signature) -> list[Atom]:
    """The terms that are built into the task, and to which it gives another value that matters."""
    return [
        term
        for term, price in signature.prices.items()
        if instance.values.get(term, (None,))[0] != price.value
        and instance.has(term)
        and not (term in signature.editable and term in instance.values)
        and all(fact in instance.facts for fact in price.guards)
    ]


def _edits(instance: Instance, signature: Signature) -> Iterator[tuple[Atom, Fraction | bool]]:
    for atom, usual in signature.editable.items():
        if isinstance(usual, bool):
            if (atom in instance.facts) != usual:
                yield atom, not usual
        elif atom in instance.values and instance.values[atom][0] != usual:
            yield atom, instance.values[atom][0]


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
    if missed := missed_objects(instance, signature):
        raise refuse(
            f"the object {missed[0]} is missing: the pack's samples have it, and plans could "
            f"depend on it; declare it here, or {_AS_SAMPLE}"
        )


def _compare_facts(instance: Instance, signature: Signature) -> None:
    """Refuse the first difference, with the options for them all: training takes a while."""
    differences = list(_differences(instance, signature))
    if differences:
        fact, node, cause = differences[0]
        options = dict.fromkeys(f"--sensed {each[0]}" for each, _, _ in differences)
        remedy = f"train with {' '.join(options)}, or {_AS_SAMPLE}"
        if any(fact[0] == atom[0] for atom in signature.editable):
            remedy = _AS_SAMPLE
        raise node.error(f"{bracketed(fact)} {cause}; {remedy}")


def _differences(instance: Instance, signature: Signature) -> Iterator[tuple[Atom, Node, str]]:
    for fact, node in instance.facts.items():
        if fact[0] in signature.consulted and fact not in signature.constant_facts:
            yield fact, node, "is true here, but the pack takes it as always false"
        if fact[0] not in signature.constant and fact not in signature.facts:
            yield fact, node, "cannot arise from the pack's samples, so the pack has no room for it"
    for fact in sorted(
        signature.constant_facts - instance.facts.keys() - signature.editable.keys()
    ):
        if fact[0] in signature.consulted and instance.has(fact):
            yield fact, instance.init_node, "is missing here, but the pack takes it as always true"


def _compare_prices(instance: Instance, signature: Signature) -> None:
    terms = other_prices(instance, signature)
    if terms:
        term = terms[0]
        value, node = instance.values.get(term, (None, instance.init_node))
        values = (value, signature.prices[term].value)
        here, there = ("undefined" if each is None else write_number(each) for each in values)
        options = " ".join(dict.fromkeys(f"--sensed {each[0]}" for each in terms))
        remedy = f"train with {options}" if instance.values.keys() >= {*terms} else "give it one"
        linear = signature.factors.isdisjoint(each[0] for each in terms)
        remedy = f"{remedy}, or {_AS_SAMPLE}" if linear else _OWN_PACK
        raise node.error(
            f"the value of {bracketed(term)} is {here} here, but {there} in the pack's samples; "
            f"{remedy}"
        )


def _compare_metrics(instance: Instance, signature: Signature) -> None:
    weights = cost_weights(instance, signature.changed, signature.durative)
    if instance.metric and weights not in (None, signature.metric):
        kept = write_sum(signature.metric) if signature.metric else "the number of steps"
        raise instance.metric[1].error(
            f"this metric differs from that of the pack, which minimizes {kept}; {_OWN_PACK}"
        )


def _undefined(instance: Instance, signature: Signature) -> Iterator[Atom]:
    for fluent in signature.fluents:
        if fluent not in instance.values and instance.has(fluent):
            if flags.undefined(fluent) not in signature.facts:
                raise instance.init_node.error(
                    f"{bracketed(fluent)} has no value here; give it one, or {_AS_SAMPLE}"
                )
            yield flags.undefined(fluent)
