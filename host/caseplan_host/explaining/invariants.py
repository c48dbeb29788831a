"""Groups of facts of which a state has at most one, and the states that have two or none."""

from collections import defaultdict
from collections.abc import Iterator, Set

from caseplan_host.pddl import flags
from caseplan_host.pddl.syntax import bracketed
from caseplan_host.task import Atom, Task


class Invariants:
    def __init__(self, task: Task) -> None:
        groups = [tuple(task.facts[fact] for fact in group) for group in task.mutexes]
        self.groups = [group for group in groups if not any(map(flags.is_flag, group))]
        self.of: dict[Atom, list[tuple[Atom, ...]]] = defaultdict(list)
        for group in self.groups:
            for fact in group:
                self.of[fact].append(group)
        self.usual = {fact for sample in task.samples for fact in sample.state}

    def broken(self, state: Set[Atom], what: str = "state") -> list[str]:
        """A sentence for each set of facts that `state` has, and that exclude each other."""
        clashes = {tuple(filter(state.__contains__, group)): None for group in self.groups}
        return [
            f"the {what} has {' and '.join(map(bracketed, clash))}, which exclude each other"
            for clash in clashes
            if len(clash) > 1
        ]

    def empty(self, state: Set[Atom], newcomers: Set[str]) -> Iterator[tuple[Atom, ...]]:
        """The groups that `state` has no fact of, but that a sample has or a newcomer needs."""
        for group in filter(state.isdisjoint, self.groups):
            if not (self.usual.isdisjoint(group) and newcomers.isdisjoint(_subjects(group))):
                yield group


def _subjects(group: tuple[Atom, ...]) -> list[str]:
    return [name for name in group[0][1:] if all(name in fact[1:] for fact in group)]


def lack(group: tuple[Atom, ...]) -> str:
    """Say that a state has no fact of `group`."""
    predicates = " or ".join(dict.fromkeys(fact[0] for fact in group))
    subjects = _subjects(group)
    return f"the state has no {predicates} fact" + f" for {' '.join(subjects)}" * bool(subjects)
