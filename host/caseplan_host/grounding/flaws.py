"""What is wrong with a domain whatever the goal: actions that never run, and steps of no length."""

from collections.abc import Iterator
from fractions import Fraction

from caseplan_host.grounding.relaxation import Relaxation
from caseplan_host.grounding.validation import TOLERANCE
from caseplan_host.pddl.domain import Domain
from caseplan_host.pddl.formulas import TRUE, Formula, Test, conjuncts
from caseplan_host.pddl.schemas import Schema
from caseplan_host.pddl.syntax import bracketed
from caseplan_host.pddl.writer import write_number
from caseplan_host.task import Atom, Literal, Task


def unusable_actions(domain: Domain, task: Task) -> list[str]:
    """A sentence on each action that no plan from a sample's state can have."""
    relaxation = Relaxation(task)
    free = [fact for fact in task.facts if fact[0] in task.sensed] + list(task.editable)
    given = [(atom, value) for atom in free for value in (True, False)]
    for sample in task.samples:
        state = set(sample.state)
        given += [(fact, fact in state) for fact in task.facts]
    reach = relaxation.widened(relaxation.start(set(task.samples[0].state), ()), given)
    names = (action.name[0] for action in task.actions for _ in (action, *action.conditional))
    usable = {name for name, waiting in zip(names, reach.waiting, strict=True) if not waiting}

    possible = {(atom[0], value) for atom, value in reach.literals}
    possible |= {(fact[0], True) for fact in task.constant_facts}
    never = {(name, True) for name in task.predicates} | {(fact[0], False) for fact in task.facts}
    never -= possible
    sentences, hosts = {}, set()
    for schema in domain.schemas:
        if schema.name not in usable:
            cause, others = _cause(schema, domain, task, never)
            sentences[schema.name] = f"{schema.node.place}: the action {schema.name} {cause}"
            hosts.update(others)
    return [sentences[name] for name in sentences if name not in hosts]


def too_short(steps: list[tuple[Atom, Fraction]]) -> str | None:
    """A sentence on the steps whose start and end a validator cannot tell apart, if any."""
    short = {step: duration for step, duration in steps if duration < TOLERANCE}
    for step, duration in short.items():
        others = f", like {len(short) - 1} more," if len(short) > 1 else ""
        return (
            f"the step {bracketed(step)}{others} lasts {write_number(duration)}, so a validator"
            f" will reject a plan that has it; give it a duration of {write_number(TOLERANCE)}"
            " or more"
        )
    return None


def _cause(
    schema: Schema, domain: Domain, task: Task, never: set[tuple[str, bool]]
) -> tuple[str, list[str]]:
    # With the actions that it would have to run inside.
    ending = schema.ending
    later = [("over all", ending.invariant), ("at end", ending.condition)] if ending else []
    for time, formula in later:
        for atom, value in _literals(formula):
            if (atom, not value) in _set_at_start(schema):
                verb = "deletes" if value else "adds"
                need = "what it needs" if value else "what it needs to be false"
                return f"can never run: it {verb} at its start {need} {time}, {bracketed(atom)}", []
    for formula in (schema.precondition, *(formula for _, formula in later)):
        for atom, value in _literals(formula):
            if (atom[0], value) in never:
                hosts = [
                    other.name
                    for other in domain.schemas
                    if other is not schema
                    and other.ending
                    and (atom[0], value) in {(a[0], v) for a, v in _set_at_start(other)}
                    and any(
                        atom[0] == each[0]
                        for change in other.ending.changes
                        for each in (change.delete if value else change.add)
                    )
                ]
                if hosts:
                    return (
                        f"can run only while {' or '.join(hosts)} is under way, which caseplan"
                        " cannot plan"
                    ), hosts
                needed = bracketed(atom) if value else f"(not {bracketed(atom)})"
                return f"can never run: it needs {needed}, which no sample leads to", []
    for parameter, objects in zip(schema.parameters, task.parameters[schema.name], strict=True):
        if not objects:
            return f"can never run: no sample has a {' or '.join(parameter.type)}", []
    return "can never run, or changes nothing, in the states that the samples lead to", []


def _literals(formula: Formula) -> Iterator[Literal]:
    return ((part.atom, part.value) for part in conjuncts(formula) if isinstance(part, Test))


def _set_at_start(schema: Schema) -> set[Literal]:
    sure = [change for change in schema.changes if change.condition == TRUE]
    added = {atom for change in sure for atom in change.add}
    deleted = {atom for change in sure for atom in change.delete} - added
    return {(atom, True) for atom in added} | {(atom, False) for atom in deleted}
