"""What could be different in a state, and might help."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from fractions import Fraction

from caseplan_host.explaining.invariants import Invariants
from caseplan_host.grounding.relaxation import Relaxation
from caseplan_host.pddl import flags
from caseplan_host.pddl.syntax import bracketed
from caseplan_host.pddl.writer import write_number
from caseplan_host.task import Atom, Literal, Problem, Task

_AMPLE = 8  # times the largest value that the task mentions


@dataclass(frozen=True)
class Change:
    """A new value for a fact or a number."""

    atom: Atom
    value: bool | Fraction
    instead: tuple[Atom, ...] = ()
    """The facts that it excludes, and that must go."""
    fills: tuple[Atom, ...] = ()
    """The group of facts that it belongs to, if the state has none of them."""
    on_map: bool = False
    """Whether it is an editable fact, which is no part of a state."""

    @property
    def literals(self) -> list[Literal]:
        own = [(self.atom, self.value)] if isinstance(self.value, bool) else []
        return own + [(fact, False) for fact in self.instead]

    def clashes(self, other: "Change") -> bool:
        return self.atom == other.atom or self.atom in other.fills

    def __str__(self) -> str:
        name = bracketed(self.atom)
        if not isinstance(self.value, bool):
            return f"(= {name} {write_number(self.value)})"
        others = " and ".join(map(bracketed, self.instead))
        return (name if self.value else f"(not {name})") + f" in place of {others}" * bool(others)


def changed(problem: Problem, changes: Iterable[Change]) -> Problem:
    """The problem with another state."""
    state, values = set(problem.state), dict(problem.values)
    edits = dict(problem.edits or ())
    for change in changes:
        if change.on_map:
            edits[change.atom] = change.value
            continue
        for atom, true in change.literals:
            (state.add if true else state.discard)(atom)
        if not isinstance(change.value, bool):
            values[change.atom] = change.value
            state.discard(flags.undefined(change.atom))
    problem = replace(problem, edits=tuple(edits.items())) if edits else problem
    return replace(problem, state=tuple(sorted(state)), values=tuple(values.items()))


class Changes:
    """The changes to one problem's state that some action or the goal has a use for."""

    def __init__(self, relaxation: Relaxation, invariants: Invariants, problem: Problem) -> None:
        self._task, self._problem, self._invariants = relaxation.task, problem, invariants
        self._state = set(problem.state)
        self._goals = {literal for goal in problem.goals for literal in goal}
        self._made = relaxation.made
        self._on_map = [
            Change(atom, not true, on_map=True)
            for atom, true in self._task.editable.items()
            if (atom, not true) in relaxation.users
        ]
        facts = set(self._task.facts)
        self._wanted = sorted(
            (atom, true)
            for atom, true in self._goals.union(relaxation.users)
            if (atom in self._state) != true and atom in facts and not flags.is_flag(atom)
        )

    def outside(self) -> list[Change]:
        """Those that no plan can make: facts that are missing, conditions, and supplies."""
        usual = self._invariants.usual
        found = {
            fact: Change(fact, True, fills=group)
            for group in self._invariants.empty(self._state, dict(self._problem.bound).keys())
            for fact in sorted(group, key=lambda fact: fact not in usual)
            if (fact in usual or (fact, True) not in self._goals) and not self._excluded(fact)
        }
        for atom, true in self._wanted:
            if (atom, true) not in self._made and not (true and self._excluded(atom)):
                found.setdefault(atom, Change(atom, true))
        return [*found.values(), *self._on_map, *_supplies(self._task, self._problem)]

    def inside(self) -> list[Change]:
        """Those that an action could make, were it in reach. A goal itself is no help to name."""
        return [
            Change(atom, true, self._excluded(atom) if true else ())
            for atom, true in self._wanted
            if (atom, true) not in self._goals
            and ((atom, true) in self._made or self._excluded(atom))
        ]

    def _excluded(self, fact: Atom) -> tuple[Atom, ...]:
        rivals = {other for group in self._invariants.of[fact] for other in group}
        return tuple(sorted(rivals & self._state))


def _supplies(task: Task, problem: Problem) -> Iterator[Change]:
    # For each number, values far enough in each direction that a condition wants it in.
    seen: dict[Atom, set[Fraction]] = defaultdict(lambda: {Fraction(0), Fraction(1)})
    wanted: Counter[tuple[Atom, bool]] = Counter()

    def want(atom: Atom, weight: Fraction, relation: str, value: Fraction) -> None:
        seen[atom].add(value / weight)
        up = (weight > 0) == (">" in relation)
        wanted.update((atom, each) for each in ((True, False) if relation == "=" else (up,)))

    for part in (part for action in task.actions for part in (action, *action.conditional)):
        for each in part.comparisons:
            for fluent, weight in each.expression.terms:
                want(task.fluents[fluent], weight, each.relation, -each.expression.constant)
    for bound in (bound for bounds in problem.bounds for bound in bounds):
        for atom, weight in bound.terms:
            want(atom, weight, bound.relation, bound.value)
    for atom, value in (pair for sample in task.samples for pair in sample.values):
        seen[atom].add(value)
    now = dict(problem.values)
    for ample in (False, True):
        for (atom, up), _ in wanted.most_common():
            value = (max if up else min)(seen[atom]) * (_AMPLE if ample else 1)
            if (value > now[atom] if up else value < now[atom]) and (value or not ample):
                yield Change(atom, value)
