"""What is in reach if actions undo nothing and numbers never run out. It never says too little."""

from collections import defaultdict
from collections.abc import Iterable, Set
from dataclasses import dataclass

from caseplan_host.task import Action, Atom, Literal, Task


@dataclass(frozen=True)
class Reach:
    literals: set[Literal]
    waiting: list[int]
    """For each operator, how many of its conditions are not among them."""


class Relaxation:
    """An operator is an action, or one of its conditional effects."""

    def __init__(self, task: Task) -> None:
        self.task = task
        parts = [(a, part) for a in task.actions for part in (a, *a.conditional)]
        self._editable = list(task.editable)
        self.needs = [
            self._literals(a.true + p.true, a.false + p.false) | self._gates(a) for a, p in parts
        ]
        self.gives = [self._literals(part.add, part.delete) for _, part in parts]
        self.users: dict[Literal, list[int]] = defaultdict(list)
        for operator, needs in enumerate(self.needs):
            for literal in needs:
                self.users[literal].append(operator)
        self.made = {literal for gives in self.gives for literal in gives}
        """The literals that some action can bring about."""

    def start(self, state: Set[Atom], others: Iterable[Atom]) -> Reach:
        """All that is in reach of `state`. `others` are atoms that may not be facts of the task."""
        free = [each for at, needs in enumerate(self.needs) if not needs for each in self.gives[at]]
        given = [(fact, fact in state) for fact in (*self.task.facts, *others)]
        given = [each for each in given if each[0] not in self.task.editable]
        given += [(atom, bool(value)) for atom, value in self.task.editable.items()]
        return self.widened(Reach(set(), list(map(len, self.needs))), given + free)

    def widened(self, reach: Reach, literals: Iterable[Literal]) -> Reach:
        """What would be in reach if `literals` were too."""
        pending = [literal for literal in literals if literal not in reach.literals]
        if not pending:
            return reach
        reached, waiting = set(reach.literals), list(reach.waiting)
        while pending:
            if (literal := pending.pop()) not in reached:
                reached.add(literal)
                for operator in self.users.get(literal, ()):
                    waiting[operator] -= 1
                    if not waiting[operator]:
                        pending += self.gives[operator]
        return Reach(reached, waiting)

    def _gates(self, action: Action) -> set[Literal]:
        # The editable facts that it needs.
        edits = (edit for gate in action.gates for edit in gate.expression.edits)
        named = ((self._editable[at], weight > 0) for at, weight, _ in edits)
        return {each for each in named if isinstance(self.task.editable[each[0]], bool)}

    def _literals(self, true: Iterable[int], false: Iterable[int]) -> set[Literal]:
        facts = self.task.facts
        return {(facts[fact], True) for fact in true} | {(facts[fact], False) for fact in false}
