"""Finding the objects that are interchangeable, so that a job can be matched under other names."""

from collections import Counter, defaultdict
from collections.abc import Hashable

from caseplan.cases.symmetry import MOST_MEMBERS
from caseplan_host.task import Action, Atom, Task

_MOST_OBJECTS = 256
_Profile = list[tuple[Atom, Hashable]]


def symmetry_section(task: Task) -> dict[bytes, bytes]:
    """The section SYMM. If there are too many, the classes that goals name come first."""
    objects = sorted(task.objects)
    named = {
        name for s in task.samples for goal in s.goals for atom, _ in goal for name in atom[1:]
    }
    classes = interchangeable(task) if len(objects) <= _MOST_OBJECTS else []
    table = b""
    for number, names in enumerate(sorted(classes, key=named.isdisjoint)):
        if len(table) // 2 + len(names) <= MOST_MEMBERS:
            table += bytes(byte for name in names for byte in (objects.index(name), number & 63))
    return {b"SYMM": table} if table else {}


def interchangeable(task: Task) -> list[list[str]]:
    """Classes of objects, any two of which can swap names and change no fact, step or cost."""
    profiles: dict[str, _Profile] = defaultdict(list)
    described: _Profile = [(atom, None) for atom in (*task.facts, *task.fluents)]
    described += [(action.name, _figures(action)) for action in task.actions]
    for atom, figures in described:
        for name in set(atom[1:]):
            profiles[name].append((atom, figures))
    # The domain or an update may single an object out, with no sign in any step's name.
    singled = {name for atom in task.editable for name in atom[1:]} | {*task.vocabulary.constants}
    related = [(atom, None) for atom in task.constant_facts if atom[0] in task.consulted]
    for atom, figures in related:
        for name in set(atom[1:]) & profiles.keys():
            profiles[name].append((atom, figures))

    def swapped(name: str, other: str) -> Counter[tuple[Atom, Hashable]]:
        marks = {name: "*", other: "#"}
        return Counter(
            ((atom[0], *(marks.get(each, each) for each in atom[1:])), figures)
            for atom, figures in profiles[name]
        )

    classes: dict[Hashable, list[list[str]]] = defaultdict(list)
    for name in sorted(profiles.keys() - singled):
        others = frozenset(Counter((atom[0], each) for atom, each in profiles[name]).items())
        alike = classes[task.declared[name], others]
        for names in alike[:MOST_MEMBERS]:
            if swapped(name, names[0]) == swapped(names[0], name):
                names.append(name)
                break
        else:
            alike.append([name])
    return sorted(names for alike in classes.values() for names in alike if len(names) > 1)


def _figures(action: Action) -> Hashable:
    sums = [each.expression for each in action.comparisons] + [v for _, v in action.assignments]
    sums += filter(None, (action.extra_cost, action.duration))
    return action.cost, len(action.conditional), tuple(sorted(each.constant for each in sums))
