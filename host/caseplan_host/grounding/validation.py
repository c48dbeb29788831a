"""Validating a plan against the PDDL as it is written, by the semantics of PDDL 2.1.

A step is an event, or two if it is durative. Events at one time must not interfere.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import groupby, permutations

from caseplan_host.grounding.durations import durations
from caseplan_host.grounding.expansion import Expander, Setting, substitute
from caseplan_host.pddl.arithmetic import (
    DURATION,
    RELATIONS,
    Expression,
    Sum,
    bound_on,
    evaluate,
    terms_in,
)
from caseplan_host.pddl.domain import Domain
from caseplan_host.pddl.formulas import Compare, Formula, Junction, Test, numbers_in
from caseplan_host.pddl.instance import Instance
from caseplan_host.pddl.plans import Step
from caseplan_host.pddl.schemas import Change, Schema
from caseplan_host.pddl.syntax import bracketed
from caseplan_host.pddl.universe import Binding, Universe, bind
from caseplan_host.pddl.writer import write_number
from caseplan_host.task import Atom, Bound

TOLERANCE = Fraction(1, 1000)
"""By how much a duration may be off, since planners round what they print."""
_LAST_MOMENT = Fraction(1, 10**12)  # of an interval


class _InvalidError(Exception):
    pass


@dataclass
class _Run:
    """A step that is being taken."""

    title: str
    schema: Schema
    binding: Binding
    step: Step
    duration: Fraction | None = None
    at_end: list[tuple[Change, Binding]] = field(default_factory=list)


@dataclass
class _Event:
    title: str
    reads: set[Atom]
    add: set[Atom] = field(default_factory=set)
    delete: set[Atom] = field(default_factory=set)
    assigned: dict[Atom, Fraction] = field(default_factory=dict)
    increased: dict[Atom, Fraction] = field(default_factory=dict)


class _Facts(set[Atom]):
    """A state's facts, which notes those that are asked about."""

    reads: set[Atom]

    def __contains__(self, atom: object) -> bool:
        self.reads.add(atom)  # pyright: ignore[reportArgumentType]
        return super().__contains__(atom)


class Validator:
    """`ignored` are the functions that nothing reads. `spell` puts a failed comparison in words."""

    def __init__(
        self,
        domain: Domain,
        instance: Instance,
        ignored: Collection[str],
        spell: Callable[[Bound], str],
    ) -> None:
        self._domain, self._instance, self._spell = domain, instance, spell
        goal = {term[0] for term in numbers_in(instance.goal)}
        self._ignored = set(ignored) - goal
        self._universe = Universe(domain.vocabulary, instance.objects)
        self._changed = {update.target[0] for each in domain.schemas for update in each.updates}

    def fault(self, steps: Sequence[Step]) -> str | None:
        """The first thing that is wrong with the plan, if anything is."""
        self._facts = _Facts(self._instance.facts)
        self._values = {term: value for term, (value, _) in self._instance.values.items()}
        schemas = {schema.name: schema for schema in self._domain.schemas}
        runs = [
            _Run(f"step {n}, {bracketed(step.name)},", each, bind(each.parameters, objects), step)
            for n, step in enumerate(steps, 1)
            for each, objects in [(schemas[step.name[0]], step.name[1:])]
        ]
        running: list[_Run] = []
        try:
            if self._instance.events and steps and steps[0].start is None:
                raise _InvalidError("the problem has timed literals, so give each step its time")
            before = Fraction(0)
            for time, happening in _happenings(runs, self._instance.events):
                if running:
                    timed = running[0].step.start is not None
                    self._flow(running, time - before if timed else running[0].duration or 0)
                before = time
                self._apply([self._happen(*each) for each in happening])
                for run, ends in happening:
                    running = [each for each in running if each is not run]
                    if isinstance(run, _Run) and run.schema.ending and not ends:
                        running.append(run)
                self._require_invariants(running)
            self._require("the goal", self._instance.goal, {}, None)
        except _InvalidError as error:
            return str(error)
        return None

    def _happen(self, run: _Run | Atom, flag: bool) -> _Event:
        if isinstance(run, _Run):
            return self._end(run) if flag else self._start(run)
        event = _Event(f"the timed literal {bracketed(run)}", set())
        (event.add if flag else event.delete).add(run)
        return event

    def _require_invariants(self, running: Sequence[_Run]) -> None:
        for run in running:
            assert run.schema.ending
            self._require(run.title, run.schema.ending.invariant, run.binding, run.duration)

    def _flow(self, running: Sequence[_Run], time: Fraction | int) -> None:
        # An invariant must hold until just before that time has passed.
        for part in (time * (1 - _LAST_MOMENT), time * _LAST_MOMENT):
            for run in running:
                assert run.schema.ending
                flows = list(self._instances(run.schema.ending.flows, run))
                for target, amount in self._event(run, flows).increased.items():
                    self._values[target] += amount * part / (run.duration or 1)
            if part > time / 2:
                self._require_invariants(running)

    def _expander(self, duration: Fraction | None) -> Expander:
        # To it all is constant, so a formula expands to true or to false.
        def value_of(term: Atom) -> Sum | None:
            self._facts.reads.add(term)
            value = duration if term == DURATION else self._values.get(term)
            return None if value is None else Sum((), value)

        predicates, rules = self._domain.vocabulary.predicates, self._domain.definitions
        setting = Setting(self._universe, rules, predicates, self._facts, value_of, lambda _: False)
        expander = Expander(setting)
        expander.refuted = []  # so that a quantifier asks about every fact
        return expander

    def _require(
        self, title: str, formula: Formula, binding: Binding, duration: Fraction | None
    ) -> None:
        self._facts.reads = set()
        expander = self._expander(duration)
        if not expander.expand(formula, binding):
            raise _InvalidError(f"{title} lacks: {self._lacking(expander, formula, binding)}")

    def _lacking(self, expander: Expander, formula: Formula, binding: Binding) -> str:
        if isinstance(formula, Test):
            return "not " * (not formula.value) + " ".join(substitute(formula.atom, binding))
        if isinstance(formula, Compare):
            return self._comparison(expander, formula, binding)
        if isinstance(formula, Junction):
            parts = [(part, binding) for part in formula.parts]
        else:
            parts = [
                (formula.body, binding | b) for b in self._universe.bindings([formula.variable])
            ]
        failed = (self._lacking(expander, *part) for part in parts if not expander.expand(*part))
        return next(failed, "an object that it could apply to")

    def _comparison(self, expander: Expander, test: Compare, binding: Binding) -> str:
        undefined = []

        def value_of(term: Atom) -> Sum | None:
            term = substitute(term, binding)
            value = expander.setting.value_of(term)
            undefined.extend([term] * (value is None))
            return Sum.of(term) if value and term[0] in self._changed else value

        difference = evaluate(test.difference, value_of)
        if difference is None:
            return f"a value for {' '.join(undefined[0]) if undefined else 'a division by zero'}"
        if difference.terms:
            return self._spell(bound_on(difference, test.relation))
        return "other values for " + ", ".join(
            " ".join(substitute(term, binding)) for term in terms_in(test.difference)
        )

    def _start(self, run: _Run) -> _Event:
        schema, ending = run.schema, run.schema.ending
        if run.step.start is not None and run.step.start < 0:
            raise _InvalidError(f"{run.title} starts before time 0")
        self._facts.reads = reads = set()
        if ending:
            run.duration = self._duration(run)
        self._require(run.title, schema.precondition, run.binding, run.duration)
        self._facts.reads |= reads
        expander = self._expander(run.duration)
        run.at_end = [
            (change, binding)
            for change, binding in self._instances(ending.changes if ending else (), run)
            if expander.expand(change.earlier, binding)
        ]
        return self._event(run, list(self._instances(schema.changes, run)))

    def _end(self, run: _Run) -> _Event:
        assert run.schema.ending
        self._require(run.title, run.schema.ending.condition, run.binding, run.duration)
        return self._event(run, run.at_end)

    def _duration(self, run: _Run) -> Fraction:
        assert run.schema.ending
        expander, given = self._expander(None), run.step.duration
        if given is None:
            if run.step.start is not None:
                raise _InvalidError(f"{run.title} has no duration")
            longest = run.schema.chooses_duration(self._ignored)
            for duration, _ in durations(run.schema, run.binding, expander, longest):
                return duration.constant
            raise _InvalidError(f"{run.title} lacks: a duration that it can have")
        if given < 0:
            raise _InvalidError(f"{run.title} has a negative duration")
        duration = given
        for relation, expression in run.schema.ending.duration:
            bound = self._value(run, expander, expression, run.binding)
            if not RELATIONS[relation](given, bound):
                if abs(given - bound) > TOLERANCE:
                    wanted = {"=": "", "<=": "at most ", ">=": "at least "}[relation]
                    raise _InvalidError(
                        f"{run.title} is given {write_number(given)} as its duration, but takes "
                        f"{wanted}{write_number(bound)}"
                    )
                duration = bound
        return duration

    def _value(self, run: _Run, expander: Expander, each: Expression, binding: Binding) -> Fraction:
        value, defined = expander.evaluate(each, binding)
        if not defined:
            lacking = self._comparison(expander, Compare(each, "="), binding)
            raise _InvalidError(f"{run.title} lacks: {lacking}")
        return value.constant

    def _instances(self, changes: Sequence[Change], run: _Run) -> Iterator[tuple[Change, Binding]]:
        for change in changes:
            for inner in self._universe.bindings(change.variables):
                yield change, run.binding | inner

    def _event(self, run: _Run, changes: Sequence[tuple[Change, Binding]]) -> _Event:
        event, expander = _Event(run.title, self._facts.reads), self._expander(run.duration)
        for change, binding in changes:
            if not expander.expand(change.condition, binding):
                continue
            event.add.update(substitute(atom, binding) for atom in change.add)
            event.delete.update(substitute(atom, binding) for atom in change.delete)
            for update in change.updates:
                target = substitute(update.target, binding)
                if target[0] in self._ignored:
                    for term in terms_in(update.amount):
                        if term[0] not in self._ignored:
                            self._value(run, expander, term, binding)
                    continue
                amount = self._value(run, expander, update.amount, binding)
                if update.additive and target not in self._values:
                    raise _InvalidError(f"{run.title} lacks: a value for {' '.join(target)}")
                if update.additive:
                    event.increased[target] = event.increased.get(target, 0) + amount
                elif event.assigned.setdefault(target, amount) != amount:
                    raise _InvalidError(f"{run.title} gives {bracketed(target)} two values")
        for target in event.assigned.keys() & event.increased.keys():
            raise _InvalidError(f"{run.title} both assigns and increases {bracketed(target)}")
        return event

    def _apply(self, events: Sequence[_Event]) -> None:
        for one, other in permutations(events, 2):
            written = {*one.add, *one.delete, *one.assigned, *one.increased}
            clashes = written & (other.reads | other.assigned.keys()) | one.add & other.delete
            if clashes:
                raise _InvalidError(
                    f"{one.title} changes {bracketed(min(clashes))} at the very time that "
                    f"{other.title} uses it"
                )
        for event in events:
            self._facts -= event.delete
            self._facts |= event.add
            self._values |= event.assigned
            for target, amount in event.increased.items():
                self._values[target] += amount


def _happenings(
    runs: Sequence[_Run], literals: Collection[tuple[Fraction, Atom, bool]]
) -> Iterator[tuple[Fraction, list[tuple[_Run | Atom, bool]]]]:
    """The events of each time: a step and whether this is its end, or a fact and its new value."""
    events: list[tuple[tuple[Fraction, bool], _Run | Atom, bool]] = []
    for order, run in enumerate(runs):
        start, duration = run.step.start, run.step.duration
        if start is None:  # then each step ends before the next one starts
            start, duration = Fraction(order), None
        events.append(((start, False), run, False))
        if run.schema.ending:
            events.append(((start + max(duration or 0, 0), (duration or 0) <= 0), run, True))
    end = max((event[0][0] for event in events), default=-1)
    events += [((time, False), atom, true) for time, atom, true in literals if time <= end]
    events.sort(key=lambda event: event[0])
    for (time, _), group in groupby(events, key=lambda event: event[0]):
        yield time, [(run, flag) for _, run, flag in group]
