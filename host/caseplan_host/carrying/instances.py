"""Finding objects for a case's variables, such that its atoms and its actions all exist."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from caseplan_host.packs.cases import Pattern
from caseplan_host.task import Atom

Binding = dict[int, str]

_PATIENCE = 20_000  # atoms tried for one case


class Index:
    """Atoms or actions, by their name and by each of their objects."""

    def __init__(self, atoms: Iterable[Atom]) -> None:
        self._rows: dict[tuple[object, ...], list[Atom]] = defaultdict(list)
        for atom in dict.fromkeys(atoms):
            for position, word in enumerate(atom):
                self._rows[atom[0], len(atom), position, word].append(atom)

    def candidates(self, pattern: Pattern, binding: Binding) -> list[Atom]:
        """A list that has all that match."""
        rows = (
            self._rows.get((pattern[0], len(pattern), position, word), [])
            for position, word in enumerate(bind(pattern, binding))
            if word
        )
        return min(rows, key=len)


def bind(pattern: Pattern, binding: Binding) -> Atom:
    """The pattern with objects for its variables, or "" for one that is not bound."""
    return tuple(binding.get(term, "") if isinstance(term, int) else term for term in pattern)


def instances(wanted: Sequence[tuple[Index, Pattern]]) -> Iterator[Binding]:
    """The bindings that put each pattern in its index; first those whose objects differ."""
    patience = _PATIENCE
    pending: list[tuple[Binding, Sequence[tuple[Index, Pattern]]]] = [({}, wanted)]
    while pending and patience > 0:
        binding, left = pending.pop()
        if not left:
            yield binding
            continue
        rows = [index.candidates(pattern, binding) for index, pattern in left]
        at = min(range(len(left)), key=lambda i: len(rows[i]))
        patience -= len(rows[at]) + 1
        matches = (_matched(left[at][1], atom, binding) for atom in rows[at])
        wider = sorted((m for m in matches if m is not None), key=lambda m: len(set(m.values())))
        rest = [*left[:at], *left[at + 1 :]]
        pending += [(each, rest) for each in wider]


def _matched(pattern: Pattern, atom: Atom, binding: Binding) -> Binding | None:
    wider = dict(binding)
    for term, word in zip(pattern, atom, strict=True):
        if (wider.setdefault(term, word) if isinstance(term, int) else term) != word:
            return None
    return wider
