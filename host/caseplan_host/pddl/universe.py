"""A problem's objects, by type."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import product

from caseplan_host.pddl.formulas import Type, Variable
from caseplan_host.task import Vocabulary

Binding = dict[str, str]


class Universe:
    """The objects of each type, sorted."""

    def __init__(self, vocabulary: Vocabulary, declared: Mapping[str, str]) -> None:
        self.types = {
            name: frozenset(vocabulary.types[declared[name]]) for name in sorted(declared)
        }
        self._members: dict[Type, list[str]] = {}

    def __getitem__(self, kind: Type) -> list[str]:
        if kind not in self._members:
            self._members[kind] = [name for name in self.types if self.admits(kind, name)]
        return self._members[kind]

    def admits(self, kind: Type, name: str) -> bool:
        return not self.types[name].isdisjoint(kind)

    def bindings(self, variables: Sequence[Variable]) -> Iterator[Binding]:
        for names in product(*(self[variable.type] for variable in variables)):
            yield bind(variables, names)


def bind(variables: Sequence[Variable], names: Sequence[str]) -> Binding:
    return {variable.name: name for variable, name in zip(variables, names, strict=True)}
