"""From a domain and its samples to a task.

The samples give the objects, the constant facts and the facts to explore from. Their goals play
no part, and no fact of a changing predicate is ever assumed true.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import product
from math import prod

from caseplan_host.errors import InputError
from caseplan_host.pddl import limits, translator
from caseplan_host.pddl.domain import Domain, Schema, read_domain
from caseplan_host.pddl.expansion import Expander, TooLargeError, Universe
from caseplan_host.pddl.formulas import Test, conjuncts, tests_in
from caseplan_host.pddl.grounding import Draft, finish, instantiate, reachable
from caseplan_host.pddl.instance import Instance, read_instance
from caseplan_host.pddl.matching import match_instance, signature
from caseplan_host.pddl.mutexes import find_mutexes
from caseplan_host.pddl.syntax import Source, canonical, unknown
from caseplan_host.task import Action, Atom, Price, Task


def build_task(domain_source: Source, sources: Sequence[Source], named: Iterable[str]) -> Task:
    domain = read_domain(domain_source)
    vocabulary = domain.vocabulary
    if not sources:
        raise InputError("at least one sample problem is needed")
    samples = [read_instance(source, vocabulary) for source in sources]
    declared = _merge_objects(samples)
    universe = Universe(vocabulary, declared)

    changed = {
        atom[0]
        for schema in domain.schemas
        for change in schema.changes
        for atom in change.add + change.delete
    }
    sensed = _sensed_predicates(domain_source, domain, samples, named, changed)
    constant = frozenset(vocabulary.predicates.keys() - changed - sensed.keys())
    stated = {fact for sample in samples for fact in sample.facts}
    constant_facts = frozenset(fact for fact in stated if fact[0] in constant)
    start = (stated - constant_facts) | _sensed_facts(domain_source, domain, universe, sensed)
    _check_facts(domain_source, start)
    # Where samples disagree on a cost the first wins, and the other is refused further down.
    values = {term: value for each in samples[::-1] for term, (value, _) in each.values.items()}

    possible, bindings = translator.explore(domain, universe, start | constant_facts)

    def fixed(atom: Atom) -> bool | None:
        if atom[0] in constant:
            return atom in constant_facts
        return None if atom in possible else False

    expander = Expander(universe, fixed)
    drafts: list[Draft] = []
    for schema in domain.schemas:
        with _blaming(schema):
            for arguments in bindings[schema.name]:
                drafts += instantiate(schema, arguments, expander, values)
    facts = tuple(sorted(reachable(start, drafts)))
    _check_facts(domain_source, facts)
    numbers = {fact: number for number, fact in enumerate(facts)}
    actions = _finish_actions(domain, drafts, numbers)

    states = [{numbers[fact] for fact in each.facts if fact in numbers} for each in samples]
    invariants = translator.propose_invariants(domain, bindings)
    task = Task(
        name=vocabulary.domain,
        objects=universe.types,
        predicates=_admitted(domain, universe, facts),
        constant=constant,
        sensed=frozenset(sensed),
        constant_facts=constant_facts,
        facts=facts,
        actions=actions,
        relations={schema.name: _relations(schema, constant) for schema in domain.schemas},
        mutexes=find_mutexes(invariants, facts, actions, states),
        samples=(),
        vocabulary=vocabulary,
        declared=declared,
        optional=frozenset(
            declared.keys() - vocabulary.constants - expander.essential - _unguarded(actions, facts)
        ),
        consulted=constant & _consulted(domain),
        prices=_prices(drafts, values, numbers),
    )
    known = signature(task)
    return replace(task, samples=tuple(match_instance(sample, known) for sample in samples))


@contextmanager
def _blaming(schema: Schema) -> Iterator[None]:
    try:
        yield
    except TooLargeError as error:
        raise schema.node.error(f"the action {schema.name} {error}") from error


def _merge_objects(samples: Sequence[Instance]) -> dict[str, str]:
    declared: dict[str, str] = {}
    for sample in samples:
        for name, kind in sample.objects.items():
            if declared.setdefault(name, kind) != kind:
                raise sample.objects_node.error(
                    f"{name} is of type {kind} here, but of type {declared[name]} in an earlier "
                    "sample; rename it, or train a separate pack on this file"
                )
        if len(declared) > limits.OBJECTS:
            raise sample.objects_node.error(
                f"the samples together have more objects than the limit of {limits.OBJECTS:,}"
            )
    return dict(sorted(declared.items()))


def _sensed_predicates(
    source: Source,
    domain: Domain,
    samples: Sequence[Instance],
    named: Iterable[str],
    changed: Collection[str],
) -> dict[str, str]:
    """Each sensed predicate, and why it is."""
    sensed = {
        fact[0]: "differs among the samples"
        for sample in samples[1:]
        for fact in sample.facts.keys() ^ samples[0].facts.keys()
        if fact[0] not in changed
    }
    for name in map(canonical, named):
        if name not in domain.vocabulary.predicates:
            cause = unknown("predicate", name, domain.vocabulary.predicates)
            raise InputError(f"--sensed: {cause} in {source.name}")
        sensed[name] = "is sensed"
    return dict(sorted(sensed.items()))


def _sensed_facts(
    source: Source, domain: Domain, universe: Universe, sensed: Mapping[str, str]
) -> set[Atom]:
    facts: set[Atom] = set()
    for name, reason in sensed.items():
        choices = [universe[kind] for kind in domain.vocabulary.predicates[name]]
        total = len(facts) + prod(map(len, choices))
        if total > limits.FACTS:
            raise InputError(
                f"{source.name}: {name} {reason}, so all its type-correct facts count: that makes "
                f"{total:,} facts, and the limit is {limits.FACTS:,}; use fewer objects or "
                "narrower types"
            )
        facts.update(product([name], *choices))
    return facts


def _check_facts(source: Source, facts: Collection[Atom]) -> None:
    if len(facts) > limits.FACTS:
        name, most = Counter(sorted(fact[0] for fact in facts)).most_common(1)[0]
        raise InputError(
            f"{source.name}: {len(facts):,} facts can change, {most:,} of them of the predicate "
            f"{name}; the limit is {limits.FACTS:,}"
        )


def _finish_actions(
    domain: Domain, drafts: Sequence[Draft], numbers: Mapping[Atom, int]
) -> tuple[Action, ...]:
    schemas = {schema.name: schema for schema in domain.schemas}
    actions: set[Action] = set()
    sizes: Counter[str] = Counter()
    total = 0
    for draft in drafts:
        with _blaming(schemas[draft.name[0]]):
            action = None if draft.cost is None else finish(draft, numbers)
        if action is None or action in actions:
            continue
        actions.add(action)
        sizes[action.name[0]] += 1 + len(action.conditional)
        total += 1 + len(action.conditional)
        if total > limits.ACTIONS:
            name = sizes.most_common(1)[0][0]
            raise schemas[name].node.error(
                f"there are more ground actions and conditional effects than the limit of "
                f"{limits.ACTIONS:,}, chiefly of the action {name}; use fewer objects or parameters"
            )
    return tuple(sorted(actions, key=lambda action: (action.name, action.true, action.false)))


def _admitted(
    domain: Domain, universe: Universe, facts: Iterable[Atom]
) -> dict[str, tuple[frozenset[str], ...]]:
    """Each argument's objects: those of its type, and any that a loosely typed action adds."""
    predicates = domain.vocabulary.predicates
    kinds = {kind for arguments in predicates.values() for kind in arguments}
    objects = {kind: frozenset(universe[kind]) for kind in kinds}
    admitted = {name: [objects[kind] for kind in predicates[name]] for name in predicates}
    for predicate, *names in facts:
        for position, name in enumerate(names):
            if name not in admitted[predicate][position]:
                admitted[predicate][position] |= {name}
    return {name: tuple(arguments) for name, arguments in admitted.items()}


def _relations(
    schema: Schema, constant: Collection[str]
) -> tuple[tuple[str, tuple[int | str, ...]], ...]:
    positions = {variable.name: position for position, variable in enumerate(schema.parameters)}
    atoms = {
        part.atom
        for part in conjuncts(schema.precondition)
        if isinstance(part, Test) and part.value and part.atom[0] in constant
    }
    return tuple(
        (atom[0], tuple(positions.get(term, term) for term in atom[1:])) for atom in sorted(atoms)
    )


def _consulted(domain: Domain) -> set[str]:
    return {
        test.atom[0]
        for schema in domain.schemas
        for formula in (schema.precondition, *(change.condition for change in schema.changes))
        for test in tests_in(formula)
    }


def _unguarded(actions: Iterable[Action], facts: Sequence[Atom]) -> set[str]:
    """The objects that some action can take as an argument though no fact mentions them."""
    names: set[str] = set()
    for action in actions:
        names |= set(action.name[1:]).difference(*(facts[fact][1:] for fact in action.true))
    return names


def _prices(
    drafts: Sequence[Draft], values: Mapping[Atom, int], facts: Collection[Atom]
) -> dict[Atom, Price]:
    added = {atom for draft in drafts for outcome in draft.outcomes for atom in outcome.add}
    guards: dict[Atom, set[Atom]] = {}
    for draft in drafts:
        needed = {atom for atom, value in draft.precondition if value}
        if all(atom in facts for atom in needed):
            for term in draft.terms:
                guards[term] = guards.get(term, needed) & (needed - added)
    return {term: Price(values.get(term), tuple(sorted(guards[term]))) for term in sorted(guards)}
