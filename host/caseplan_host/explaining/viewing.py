"""A task as one problem sees it: with its names for spares, and its values for editables."""

from dataclasses import replace
from fractions import Fraction
from typing import TypeVar

from caseplan_host.task import SPARE, Action, Atom, Effect, Linear, Problem, Task

_Part = TypeVar("_Part", Action, Effect)


def as_seen(task: Task, problem: Problem) -> Task:
    """Facts, fluents and actions keep their numbers."""
    if not (problem.bound or problem.edits):
        return task
    names: dict[str, str] = {}
    for name, kind in problem.bound:
        spares = (s for s, its in task.declared.items() if its == kind and s.startswith(SPARE))
        names[next(spare for spare in spares if spare not in names)] = name
    editable = task.editable | dict(problem.edits or ())
    values = [Fraction(value) for value in editable.values()]

    def named(atom: Atom) -> Atom:
        return (atom[0], *(names.get(name, name) for name in atom[1:]))

    def valued(linear: Linear) -> Linear:
        edits = tuple((at, weight, values[at]) for at, weight, _ in linear.edits)
        return Linear(linear.terms, linear.base + sum(w * value for _, w, value in edits), edits)

    def edited(part: _Part) -> _Part:
        return replace(
            part,
            comparisons=tuple(
                replace(c, expression=valued(c.expression)) for c in part.comparisons
            ),
            assignments=tuple((fluent, valued(value)) for fluent, value in part.assignments),
        )

    actions = (
        replace(
            edited(action),
            name=named(action.name),
            conditional=tuple(map(edited, action.conditional)),
            gates=tuple(replace(g, expression=valued(g.expression)) for g in action.gates),
        )
        for action in task.actions
    )
    return replace(
        task,
        facts=tuple(map(named, task.facts)),
        fluents=tuple(map(named, task.fluents)),
        actions=tuple(actions),
        editable=editable,
    )
