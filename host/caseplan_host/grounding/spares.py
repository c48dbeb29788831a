"""Spare objects: copies of the samples' objects of a type, which a board names at run time."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import product

from caseplan_host.errors import InputError
from caseplan_host.grounding.signatures import Signature
from caseplan_host.pddl import limits
from caseplan_host.pddl.instance import Instance
from caseplan_host.pddl.syntax import bracketed, canonical, unknown
from caseplan_host.task import SPARE, Atom, Vocabulary


def stand_in(
    vocabulary: Vocabulary,
    samples: Sequence[Instance],
    counts: Mapping[str, int],
    constant: Collection[str],
    editable: Collection[str],
) -> Instance:
    """A sample that has all that the others do, and the spares.

    A spare may be in any state that an object of its type is. What is `constant` must be the same
    for all of them, or there would be no telling what holds for a new one.
    """
    objects = {name: kind for sample in samples for name, kind in sample.objects.items()}
    facts = {fact: node for sample in samples for fact, node in sample.facts.items()}
    values = {term: value for sample in samples[::-1] for term, value in sample.values.items()}
    for kind, count in sorted((canonical(kind), count) for kind, count in counts.items()):
        if kind not in vocabulary.types:
            raise InputError(f"--spare: {unknown('type', kind, vocabulary.types)}")
        if not 0 < count <= limits.OBJECTS - len(objects):
            raise InputError(f"--spare {kind}: give 1 to {limits.OBJECTS - len(objects):,}")
        models = {name for name in objects if objects[name] == kind}
        models = (models - vocabulary.constants.keys()) or models
        if not models:
            raise InputError(f"--spare {kind}: no sample has an object of that type to copy")
        given = dict.fromkeys(facts, True) | {term: value for term, (value, _) in values.items()}
        _check_alike(kind, models, given, constant, editable)
        spares = [f"{SPARE}{kind}-{number + 1}" for number in range(count)]
        objects |= dict.fromkeys(spares, kind)
        facts = {copy: facts[atom] for atom, copy in _copies(facts, models, spares)} | facts
        values = {copy: values[atom] for atom, copy in _copies(values, models, spares)} | values
    return replace(samples[0], objects=objects, facts=facts, values=values)


def _copies(
    atoms: Collection[Atom], models: Collection[str], spares: Sequence[str]
) -> Iterator[tuple[Atom, Atom]]:
    made = 0
    for atom in sorted(atoms):
        choices = [[name, *spares] if name in models else [name] for name in atom[1:]]
        for names in product(*choices):
            if (made := made + 1) > len(atoms) + 64 * limits.FACTS:
                raise InputError(f"--spare: there are too many facts of {atom[0]}; use fewer")
            yield atom, (atom[0], *names)


def _check_alike(
    kind: str,
    models: Collection[str],
    given: Mapping[Atom, object],
    constant: Collection[str],
    editable: Collection[str],
) -> None:
    for atom in sorted(given):
        places = [i for i in range(1, len(atom)) if atom[i] in models]
        if places and atom[0] in editable:
            raise InputError(
                f"--spare {kind}: an edit to {atom[0]} would pass from one {kind} to the next;"
                f" use --sensed {atom[0]} in place of --editable"
            )
        for i, name in product(places if atom[0] in constant else (), sorted(models)):
            other = (*atom[:i], name, *atom[i + 1 :])
            if given.get(other) != given[atom]:
                raise InputError(
                    f"--spare {kind}: {bracketed(atom)} and {bracketed(other)} differ, so a new"
                    f" {kind} could be like either; train with --sensed {atom[0]}"
                )


def bind_objects(instance: Instance, known: Signature) -> tuple[Signature, dict[str, str]]:
    """The signature with the problem's new objects in place of spares, and those objects' types.

    They are in the order in which a board would have to bind them to do the same.
    """
    names: dict[str, str] = {}
    for name, kind in instance.objects.items():
        spares = [s for s, its in known.declared.items() if its == kind and s.startswith(SPARE)]
        if spares and name not in known.declared:
            if not (free := [spare for spare in spares if spare not in names]):
                raise instance.objects_node.error(
                    f"there are more new objects of type {kind} than the pack's {len(spares)}"
                    f" spares; train with a larger --spare {kind}=N"
                )
            names[free[0]] = name
    if not names:
        return known, {}

    def renamed(atom: Atom) -> Atom:
        return (atom[0], *(names.get(name, name) for name in atom[1:]))

    bound = replace(
        known,
        declared={names.get(name, name): kind for name, kind in known.declared.items()},
        constant_facts=frozenset(map(renamed, known.constant_facts)),
        facts=frozenset(map(renamed, known.facts)),
        prices={
            renamed(term): replace(price, guards=tuple(map(renamed, price.guards)))
            for term, price in known.prices.items()
        },
        fluents=tuple(map(renamed, known.fluents)),
    )
    return bound, {name: instance.objects[name] for name in names.values()}
