"""The goal that each step of a plan serves, found by following its causal links forwards."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from operator import eq, ge, gt

from caseplan_host.pddl.syntax import bracketed
from caseplan_host.pddl.writer import write_alternatives
from caseplan_host.task import (
    Action,
    Atom,
    Bound,
    Comparison,
    Effect,
    Linear,
    Literal,
    Problem,
    Task,
)

_HOLDS = {">=": ge, ">": gt, "=": eq}

Need = tuple[int, bool] | Comparison
"""A fact and its truth, or a condition on numbers."""


@dataclass(frozen=True)
class Purpose:
    """What a step is for. All is empty for a step that nothing is seen to need."""

    goals: tuple[str, ...] = ()
    gives: str = ""
    """What it supplies to the step `to`, unless it meets its goals itself."""
    to: int | None = None


@dataclass(frozen=True)
class _State:
    true: frozenset[int]
    values: Sequence[Fraction]

    def value(self, linear: Linear) -> Fraction:
        return linear.constant + sum(weight * self.values[at] for at, weight in linear.terms)

    def meets(self, need: Need) -> bool:
        if isinstance(need, Comparison):
            return _HOLDS[need.relation](self.value(need.expression), 0)
        return (need[0] in self.true) == need[1]


def purposes(task: Task, problem: Problem, steps: Sequence[Atom]) -> list[Purpose]:
    """For each step: the goals that it meets, or else those of the first step that needs it."""
    states, needs = _replay(task, problem, steps)
    met: dict[int, list[str]] = defaultdict(list)
    for text, wanted in _goals(task, problem, states[-1]):
        for step in {step for need in wanted for step in _suppliers(need, states, True)}:
            met[step].append(text)
    links: dict[int, tuple[int, Need]] = {}
    # A link through a number counts for less if the comparison would hold without it.
    for essential in (True, False):
        for later, wanted in enumerate(needs):
            for need in wanted:
                for step in _suppliers(need, states[: later + 1], not essential):
                    links.setdefault(step, (later, need))
    found = [Purpose()] * len(steps)
    for step in reversed(range(len(steps))):
        if step in met:
            found[step] = Purpose(tuple(met[step]))
        elif step in links:
            later, need = links[step]
            found[step] = Purpose(found[later].goals, _spelled(task, need), later)
    return found


def _needs(part: Action | Effect) -> list[Need]:
    return [*((f, True) for f in part.true), *((f, False) for f in part.false), *part.comparisons]


def _replay(
    task: Task, problem: Problem, steps: Sequence[Atom]
) -> tuple[list[_State], list[list[Need]]]:
    # The state before each step and after the last, and what each step relies on.
    named = defaultdict(list)
    for action in task.actions:
        named[action.name].append(action)
    start = set(problem.state)
    true = frozenset(number for number, fact in enumerate(task.facts) if fact in start)
    states, needs = [_State(true, [value for _, value in problem.values])], []
    for step in steps:
        state = states[-1]
        action = max(named[step], key=lambda a: all(map(state.meets, [*_needs(a), *a.gates])))
        parts = [action, *(e for e in action.conditional if all(map(state.meets, _needs(e))))]
        values = list(state.values)
        for fluent, linear in (pair for part in parts for pair in part.assignments):
            values[fluent] = state.value(linear)
        true = state.true.difference(*(p.delete for p in parts)).union(*(p.add for p in parts))
        states.append(_State(true, values))
        # That an unwanted effect does not take place may be an earlier step's doing too.
        spared = [
            (need[0], not need[1])
            for effect in action.conditional
            for need in _needs(effect)
            if effect.delete and isinstance(need, tuple) and not state.meets(need)
        ]
        needs.append([need for part in parts for need in _needs(part)] + spared)
    return states, needs


def _suppliers(need: Need, states: Sequence[_State], generous: bool) -> Iterator[int]:
    # The steps that make `need` hold in the last of `states`.
    backwards = reversed(range(len(states) - 1))
    if not isinstance(need, Comparison):
        yield from [step for step in backwards if not states[step].meets(need)][:1]
        return
    values = [state.value(need.expression) for state in states]
    for step in backwards:
        gain = values[step + 1] - values[step]
        if need.relation == "=":
            gain = abs(values[step]) - abs(values[step + 1])
        if gain > 0 and (generous or not _HOLDS[need.relation](values[-1] - gain, 0)):
            yield step


def _goals(task: Task, problem: Problem, end: _State) -> list[tuple[str, list[Need]]]:
    # Those of the alternative that the plan meets, and the wishes that it does.
    facts = {fact: number for number, fact in enumerate(task.facts)}
    fluents = {fluent: number for number, fluent in enumerate(task.fluents)}

    def compared(bound: Bound) -> Comparison:
        sign = -1 if "<" in bound.relation else 1
        terms = tuple((fluents[term], sign * weight) for term, weight in bound.terms)
        return Comparison(Linear(terms, -sign * bound.value), bound.relation.replace("<", ">"))

    def parts(literals: Sequence[Literal], bounds: Sequence[Bound]) -> list[tuple[str, list[Need]]]:
        return [
            *((spell_goal(task, [x], []), [(facts.get(x[0], -1), x[1])]) for x in literals),
            *((spell_goal(task, [], [each]), [compared(each)]) for each in bounds),
        ]

    def reached(goals: list[tuple[str, list[Need]]]) -> bool:
        return all(end.meets(need) for _, needs in goals for need in needs)

    bounds = problem.bounds or [()] * len(problem.goals)
    goals = next(filter(reached, map(parts, problem.goals, bounds)), [])
    wishes = filter(reached, (parts(wish, ()) for wish in problem.wishes))
    return goals + [part for wish in wishes for part in wish]


def spell_goal(task: Task, literals: Sequence[Literal], bounds: Sequence[Bound]) -> str:
    """One literal or one bound, as PDDL."""
    text = write_alternatives([literals], [bounds], task.shorthands)
    return text.removeprefix("(and").removesuffix(")").strip()


def _spelled(task: Task, need: Need) -> str:
    if isinstance(need, Comparison):
        terms = need.expression.terms
        sign = 1 if terms[0][1] > 0 else -1
        relation = need.relation if sign > 0 else need.relation.replace(">", "<")
        named = tuple((task.fluents[at], sign * weight) for at, weight in terms)
        return spell_goal(task, [], [Bound(named, relation, -sign * need.expression.constant)])
    atom = task.facts[need[0]]
    return spell_goal(task, [(atom, need[1])], []) or bracketed(atom)
