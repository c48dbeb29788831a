"""From a domain and its samples to a task.

The samples give the objects, the constants and the facts to explore from. No fact of a changing
predicate is ever assumed true, and no value of a changing number.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from itertools import product
from math import prod

from caseplan_host.errors import InputError
from caseplan_host.grounding import editing, translator
from caseplan_host.grounding.alternatives import Alternatives
from caseplan_host.grounding.durations import overlap_is_useless
from caseplan_host.grounding.expansion import Expander, Setting
from caseplan_host.grounding.goals import GoalReader, track
from caseplan_host.grounding.instantiation import Instantiator, Reading
from caseplan_host.grounding.matching import match_instance, missed_objects, other_prices
from caseplan_host.grounding.mutexes import find_mutexes
from caseplan_host.grounding.numbering import Numbering, conditions_of, reachable
from caseplan_host.grounding.quantities import Quantities, factors
from caseplan_host.grounding.sequencing import Draft
from caseplan_host.grounding.signatures import signature
from caseplan_host.grounding.spares import stand_in
from caseplan_host.grounding.timelines import Timelines, effects_wait_for_the_end
from caseplan_host.pddl import flags, limits
from caseplan_host.pddl.arithmetic import DURATION, RefusalError, plain
from caseplan_host.pddl.domain import Domain, read_domain
from caseplan_host.pddl.formulas import Test, conjuncts, tests_in
from caseplan_host.pddl.instance import Instance, read_instance
from caseplan_host.pddl.schemas import Schema
from caseplan_host.pddl.syntax import Source, bracketed, canonical, unknown
from caseplan_host.pddl.universe import Universe
from caseplan_host.task import Action, Atom, Price, Task


@dataclass(frozen=True)
class _Allowances:
    """What a task must leave open if it is to serve all its samples."""

    absent: frozenset[str] = frozenset()
    """Objects that a problem may lack, though plans could depend on them."""
    varying: frozenset[Atom] = frozenset()
    """Numbers that no action changes, but that a state gives."""
    disjunctions: dict[str, Alternatives] = field(default_factory=dict)
    """The parts of goals that get a shorthand, by their text."""


def build_task(
    domain_source: Source,
    sources: Sequence[Source],
    named: Iterable[str],
    editable: Iterable[str],
    spares: Mapping[str, int],
    fluents: Collection[Atom] | None,
    timed: Iterable[str],
    sequential: bool,
) -> Task:
    if not sources:
        raise InputError("at least one sample problem is needed")
    domain = read_domain(domain_source, sources)
    samples = [read_instance(source, domain.vocabulary) for source in sources]
    timed = _timed_names(domain, samples, timed)
    compiler = _Compiler(
        domain_source, domain, samples, list(named), editable, spares, timed, sequential
    )

    # Fold in all that the first sample says, and then open up whatever another one contradicts.
    allowances, task = _settle(compiler, _Allowances(), samples)
    # Where a function differs, it is only by chance that the samples agree on some of its values.
    for name in sorted({term[0] for term in _differing(samples) | allowances.varying}):
        frozen = {t for t, price in task.prices.items() if t[0] == name and price.value is not None}
        frozen -= task.editable.keys()
        if not frozen or (fluents is not None and frozen.isdisjoint(fluents)):
            continue
        valued = {term for sample in samples for term in sample.values if term[0] == name}
        try:
            wider = replace(allowances, varying=allowances.varying | valued)
            allowances, task = _settle(compiler, wider, samples)
        except InputError as error:
            domain_source.warn(
                None,
                f"the samples differ on {name}, but its values that they share, such as "
                f"{bracketed(min(frozen))}, stay constant. If they could vary: {error}",
            )
    readers = [GoalReader(sample, signature(task)) for sample in samples]
    if disjunctions := {k: v for each in readers for k, v in each.wants_shorthands().items()}:
        # If shorthands take the task past a limit, the goals may still do as alternatives.
        with suppress(InputError):
            task = compiler.ground(replace(allowances, disjunctions=disjunctions))

    known = signature(task)
    problems = tuple(match_instance(sample, known) for sample in samples)
    numbers = {fact: number for number, fact in enumerate(task.facts)}
    states = [{numbers[fact] for fact in problem.state} for problem in problems]
    invariants = translator.propose_invariants(domain, compiler.bindings)
    mutexes = find_mutexes(invariants, task.facts, task.actions, states)
    return compiler.with_timelines(replace(task, samples=problems, mutexes=mutexes))


def _settle(
    compiler: "_Compiler", allowances: _Allowances, samples: Sequence[Instance]
) -> tuple[_Allowances, Task]:
    """The least task that has these allowances and serves every sample."""
    task = compiler.ground(allowances)
    while (wider := _widen(allowances, task, samples)) != allowances:
        allowances = wider
        task = compiler.ground(allowances)
    return allowances, task


def _differing(samples: Sequence[Instance]) -> set[Atom]:
    """The terms to which two samples give different values."""
    values = {(term, value) for each in samples for term, (value, _) in each.values.items()}
    return {term for term, count in Counter(term for term, _ in values).items() if count > 1}


def _widen(allowances: _Allowances, task: Task, samples: Sequence[Instance]) -> _Allowances:
    known = signature(task)
    absent = {name for sample in samples for name in missed_objects(sample, known)}
    varying = {term for sample in samples for term in other_prices(sample, known)}
    if varying:
        varying |= _differing(samples)
    return _Allowances(allowances.absent | absent, allowances.varying | varying)


class _Compiler:
    """What the samples settle at once, and the grounding that follows from it."""

    def __init__(
        self,
        source: Source,
        domain: Domain,
        samples: Sequence[Instance],
        named: Sequence[str],
        editable: Iterable[str],
        spares: Mapping[str, int],
        timed: frozenset[str],
        sequential: bool,
    ) -> None:
        self._timed, self._sequential = timed, sequential or not domain.durative
        self._source, self._domain = source, domain
        self._changed = {
            atom[0]
            for schema in domain.schemas
            for change in schema.all_changes
            for atom in change.add + change.delete
        }
        named = [*named, *timed - self._changed]
        edited = self._edited = editing.editable_names(domain, editable, self._changed, named)
        self._editable = editing.editable_values(edited, samples)
        if unused := sorted(edited - {atom[0] for atom in self._editable}):
            raise InputError(f"--editable: no sample has {unused[0]}, so there is none to edit")
        self._sensed = _sensed_names(source, domain, samples, named, self._changed | edited)
        basic = domain.vocabulary.predicates.keys() - domain.definitions.keys()
        self._constant = frozenset(basic - self._changed - self._sensed.keys())
        _merge_objects(samples)
        if spares:
            read = {t.atom[0] for f in domain.formulas for t in tests_in(f)} & self._constant
            targets = {update.target[0] for schema in domain.schemas for update in schema.updates}
            fixed = read | domain.vocabulary.functions.keys() - targets - self._sensed.keys()
            samples = [*samples, stand_in(domain.vocabulary, samples, spares, fixed, edited)]
        self._samples = samples
        self._declared = _merge_objects(samples)
        self._universe = Universe(domain.vocabulary, self._declared)
        stated = {fact for sample in samples for fact in sample.facts if fact[0] in basic}
        self._constant_facts = frozenset(fact for fact in stated if fact[0] in self._constant)
        sensed = {name: reason for name, reason in self._sensed.items() if name in basic}
        self._start = stated - self._constant_facts
        self._start |= {atom for sample in samples for _, atom, _ in sample.events}
        self._start |= _sensed_facts(source, domain, self._universe, sensed)
        _check_facts(source, self._start)
        self._possible, self.bindings = translator.explore(
            domain, self._universe, self._start | self._constant_facts
        )

    def ground(self, allowances: _Allowances) -> Task:
        """The task, less its samples and mutexes."""
        domain, vocabulary = self._domain, self._domain.vocabulary
        sensed_functions = self._sensed.keys() & vocabulary.functions.keys()
        editable = self._editable
        switches = [atom for atom in editable if atom[0] in self._constant]
        dials = [atom for atom in editable if atom[0] not in self._constant]
        varying = allowances.varying.union(dials)
        quantities = Quantities(domain, self._samples, sensed_functions, varying)
        setting = Setting(
            self._universe,
            domain.definitions,
            self._constant - self._edited,
            self._constant_facts,
            quantities.value_of,
            lambda term: term not in editable and quantities.doubtful(term),
            self._possible,
            allowances.absent,
        )
        expander = self._expander = Expander(setting)
        instantiator = Instantiator(expander, quantities, domain.durative, not self._sequential)
        texts = {flags.shorthand(n): t for n, t in enumerate(sorted(allowances.disjunctions), 1)}
        shorthands = {fact: allowances.disjunctions[text] for fact, text in texts.items()}
        drafts: list[Draft] = []
        for schema in domain.schemas:
            with _blaming(schema):
                for arguments in self.bindings[schema.name]:
                    for draft in instantiator.drafts(schema, arguments):
                        for each in track(draft, shorthands, expander) if shorthands else [draft]:
                            drafts += editing.split(each, editable) if editable else [each]

        quantities.fluents.difference_update(dials)
        fluents = tuple(sorted(quantities.fluents))
        added = [*map(flags.absent, allowances.absent), *shorthands]
        added += map(flags.undefined, filter(quantities.doubtful, fluents))
        possible = reachable(self._start.union(added, switches), drafts)
        facts = tuple(sorted(possible.difference(switches)))
        _check_facts(self._source, facts)
        readings = [*instantiator.readings, Reading(expander.consulted_by_rules, set())]
        prices = _prices(readings, drafts, quantities, possible)
        self._check_numbers(quantities, prices)
        actions = _finish_actions(
            domain, drafts, Numbering([*facts, *switches], [*fluents, *dials])
        )
        if editable:
            actions = tuple(map(editing.Folder(editable, len(facts), len(fluents)).fold, actions))

        essential = expander.essential | _unguarded(actions, facts)
        changing = {*self._changed, *quantities.changed, *domain.definitions}
        chosen = quantities.chosen_durations
        return Task(
            name=vocabulary.domain,
            objects=self._universe.types,
            predicates=_admitted(domain, self._universe, facts),
            constant=self._constant,
            sensed=frozenset(self._sensed),
            constant_facts=self._constant_facts,
            facts=facts,
            actions=actions,
            relations={
                schema.name: _relations(translator.at_once(schema, domain), self._constant)
                for schema in domain.schemas
            },
            parameters={
                schema.name: tuple(frozenset(self._universe[p.type]) for p in schema.parameters)
                for schema in domain.schemas
            },
            mutexes=(),
            samples=(),
            vocabulary=vocabulary,
            declared=self._declared,
            optional=frozenset(self._declared.keys() - vocabulary.constants - essential),
            consulted=self._constant & {t.atom[0] for f in domain.formulas for t in tests_in(f)},
            prices=prices,
            fluents=fluents,
            ignored=quantities.ignored,
            durative=domain.durative,
            sequential_is_complete=not chosen and overlap_is_useless(domain.schemas, changing),
            chosen_durations=chosen,
            changed=quantities.changed,
            factors=factors(domain),
            metric=quantities.metric,
            shorthands=texts,
            editable=editable,
            timed=self._timed,
            sequential=self._sequential,
            ranges=instantiator.ranges,
            time_weight=instantiator.time_weight * domain.durative,
        )

    def with_timelines(self, task: Task) -> Task:
        """The task that was last grounded, ready to be scheduled if it is to be."""
        if task.sequential and not task.timed:
            return task
        domain, expander = self._domain, Expander(self._expander.setting)
        timelines = Timelines(domain, expander, self._changed | task.changed, task.timed)
        schemas, found = {schema.name: schema for schema in domain.schemas}, {}
        for name in dict.fromkeys(action.name for action in task.actions):
            with _blaming(schemas[name[0]]):
                found[name] = timelines.of(schemas[name[0]], name[1:])
        goals = [sample.goal for sample in self._samples]
        waits = effects_wait_for_the_end(domain, goals, self._changed)
        return replace(task, timelines=found, effects_wait=waits)

    def _check_numbers(self, quantities: Quantities, prices: Iterable[Atom]) -> None:
        if len(quantities.fluents) > limits.FLUENTS:
            name, most = Counter(sorted(term[0] for term in quantities.fluents)).most_common(1)[0]
            raise InputError(
                f"{self._source.name}: {len(quantities.fluents):,} numbers can change, {most:,} of "
                f"them of the function {name}; the limit is {limits.FLUENTS:,}"
            )
        given = {term[0] for term in quantities.values}
        for term in prices:
            if term[0] in quantities.changed - given:
                raise self._samples[0].init_node.error(
                    f"actions change {term[0]}, but no sample gives it a value to start from; "
                    f"add one, such as (= {bracketed(term)} 0)"
                )


@contextmanager
def _blaming(schema: Schema) -> Iterator[None]:
    try:
        yield
    except RefusalError as error:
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


def _timed_names(
    domain: Domain, samples: Sequence[Instance], named: Iterable[str]
) -> frozenset[str]:
    names = {*map(canonical, named), *(atom[0] for s in samples for _, atom, _ in s.events)}
    for name in sorted(names):
        if name not in domain.vocabulary.predicates:
            raise InputError(f"--timed: {unknown('predicate', name, domain.vocabulary.predicates)}")
        if name in domain.definitions:
            raise InputError(f"no event can change {name}, which is derived")
    return frozenset(names)


def _sensed_names(
    source: Source,
    domain: Domain,
    samples: Sequence[Instance],
    named: Iterable[str],
    changed: Collection[str],
) -> dict[str, str]:
    """Each sensed predicate or function, and why it is."""
    sensed = {
        fact[0]: "differs among the samples"
        for sample in samples[1:]
        for fact in sample.facts.keys() ^ samples[0].facts.keys()
        if fact[0] not in changed
    }
    known = {*domain.vocabulary.predicates, *domain.vocabulary.functions}
    for name in map(canonical, named):
        if name not in known:
            cause = unknown("predicate or function", name, known)
            raise InputError(f"--sensed: {cause} in {source.name}")
        if name in domain.definitions:
            raise InputError(f"--sensed: {name} is derived; sense what it is derived from")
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
    domain: Domain, drafts: Sequence[Draft], numbering: Numbering
) -> tuple[Action, ...]:
    schemas = {schema.name: schema for schema in domain.schemas}
    actions: dict[Action, None] = {}
    sizes: Counter[str] = Counter()
    total = 0
    for draft in drafts:
        with _blaming(schemas[draft.name[0]]):
            action = numbering.finish(draft)
        if action is None or action in actions:
            continue
        actions[action] = None
        sizes[action.name[0]] += 1 + len(action.conditional)
        total += 1 + len(action.conditional)
        if total > limits.ACTIONS:
            name = sizes.most_common(1)[0][0]
            raise schemas[name].node.error(
                f"there are more ground actions and conditional effects than the limit of "
                f"{limits.ACTIONS:,}, chiefly of the action {name}; use fewer objects or parameters"
            )
    return tuple(sorted(actions, key=lambda action: (action.name, conditions_of(action))))


def _admitted(
    domain: Domain, universe: Universe, facts: Iterable[Atom]
) -> dict[str, tuple[frozenset[str], ...]]:
    """Each argument's objects: those of its type, and any that a loosely typed action adds."""
    declared = domain.vocabulary.predicates
    predicates = {name: declared[name] for name in declared if name not in domain.definitions}
    kinds = {kind for arguments in predicates.values() for kind in arguments}
    objects = {kind: frozenset(universe[kind]) for kind in kinds}
    admitted = {name: [objects[kind] for kind in predicates[name]] for name in predicates}
    for predicate, *names in facts:
        admitted.setdefault(predicate, [frozenset()] * len(names))
        for position, name in enumerate(names):
            if name not in admitted[predicate][position]:
                admitted[predicate][position] |= {name}
    return {name: tuple(arguments) for name, arguments in sorted(admitted.items())}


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


def _unguarded(actions: Iterable[Action], facts: Sequence[Atom]) -> set[str]:
    """The objects that some action can take as an argument though no fact mentions them."""
    names: set[str] = set()
    for action in actions:
        names |= set(action.name[1:]).difference(*(facts[fact][1:] for fact in action.true))
    return names


def _prices(
    readings: Iterable[Reading], drafts: Sequence[Draft], quantities: Quantities, facts: set[Atom]
) -> dict[Atom, Price]:
    added = {atom for draft in drafts for each in (draft, *draft.conditional) for atom in each.add}
    guards: dict[Atom, set[Atom]] = {}
    for reading in readings:
        if reading.needed <= facts:
            for term in reading.terms - quantities.fluents - {DURATION}:
                guards[term] = guards.get(term, reading.needed) & (reading.needed - added)
    values = {term: plain(value) for term, value in quantities.values.items()}
    return {term: Price(values.get(term), tuple(sorted(guards[term]))) for term in sorted(guards)}
