"""What is in reach if actions undo nothing and numbers never run out. It never says too little."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Sequence, Set
from dataclasses import dataclass
from typing import Generic, TypeVar

from caseplan_host.task import Action, Atom, Literal, Task

Fact = TypeVar("Fact", bound=Hashable)


@dataclass(frozen=True)
class Reach(Generic[Fact]):
    literals: dict[Fact, int | None]
    """Each with the operator that first gave it, if one did."""
    waiting: list[int]
    """For each operator, how many of its conditions are not among them."""


class Explorer(Generic[Fact]):
    """Operators, as what each needs and what it gives."""

    def __init__(self, needs: Sequence[Set[Fact]], gives: Sequence[Collection[Fact]]) -> None:
        self.needs, self.gives = needs, gives
        self.users: dict[Fact, list[int]] = defaultdict(list)
        for operator, each in enumerate(needs):
            for literal in each:
                self.users[literal].append(operator)

    def explore(self, given: Iterable[Fact]) -> Reach[Fact]:
        """All that is in reach of `given`, breadth first."""
        free = [at for at, needs in enumerate(self.needs) if not needs]
        return self.widened(Reach({}, list(map(len, self.needs))), given, free)

    def widened(
        self, reach: Reach[Fact], literals: Iterable[Fact], operators: Iterable[int] = ()
    ) -> Reach[Fact]:
        """What would be in reach if `literals` were too, and what `operators` give."""
        pending: list[tuple[Fact, int | None]] = [(each, None) for each in literals]
        pending += [(each, at) for at in operators for each in self.gives[at]]
        if all(literal in reach.literals for literal, _ in pending):
            return reach
        reached, waiting = dict(reach.literals), list(reach.waiting)
        for literal, supporter in pending:
            if literal not in reached:
                reached[literal] = supporter
                for operator in self.users.get(literal, ()):
                    waiting[operator] -= 1
                    if not waiting[operator]:
                        pending += [(each, operator) for each in self.gives[operator]]
        return Reach(reached, waiting)


class Relaxation(Explorer[Literal]):
    """An operator is an action, or one of its conditional effects."""

    def __init__(self, task: Task) -> None:
        self.task = task
        parts = [(a, part) for a in task.actions for part in (a, *a.conditional)]
        self._editable = list(task.editable)
        super().__init__(
            [self._literals(a.true + p.true, a.false + p.false) | self._gates(a) for a, p in parts],
            [self._literals(part.add, part.delete) for _, part in parts],
        )
        self.made = {literal for gives in self.gives for literal in gives}
        """The literals that some action can bring about."""

    def start(self, state: Set[Atom], others: Iterable[Atom]) -> Reach[Literal]:
        """All that is in reach of `state`. `others` are atoms that may not be facts of the task."""
        given = [(fact, fact in state) for fact in (*self.task.facts, *others)]
        given = [each for each in given if each[0] not in self.task.editable]
        given += [(atom, bool(value)) for atom, value in self.task.editable.items()]
        return self.explore(given)

    def _gates(self, action: Action) -> set[Literal]:
        # The editable facts that it needs.
        edits = (edit for gate in action.gates for edit in gate.expression.edits)
        named = ((self._editable[at], weight > 0) for at, weight, _ in edits)
        return {each for each in named if isinstance(self.task.editable[each[0]], bool)}

    def _literals(self, true: Iterable[int], false: Iterable[int]) -> set[Literal]:
        facts = self.task.facts
        return {(facts[fact], True) for fact in true} | {(facts[fact], False) for fact in false}
