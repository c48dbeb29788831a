"""From an action and its arguments to drafts."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction

from caseplan_host.grounding.alternatives import ALWAYS, Alternatives, bounds_of, literals_of, needs
from caseplan_host.grounding.durations import durations
from caseplan_host.grounding.expansion import Expander, substitute
from caseplan_host.grounding.quantities import Quantities
from caseplan_host.grounding.sequencing import (
    FIXED_COST,
    VARYING_COST,
    Draft,
    Outcome,
    Write,
    follow,
)
from caseplan_host.pddl import flags
from caseplan_host.pddl.arithmetic import DURATION, TOTAL_TIME, RefusalError, Sum, terms_in
from caseplan_host.pddl.formulas import TRUE, Test, conjuncts
from caseplan_host.pddl.schemas import Change, Schema, Update
from caseplan_host.pddl.syntax import bracketed
from caseplan_host.pddl.universe import Binding, bind
from caseplan_host.task import Atom, Range

_CHOSEN: Atom = ("chosen duration",)
_MARGIN = Fraction(1, 1000)  # by which a duration keeps off a strict limit


@dataclass(frozen=True, slots=True)
class Reading:
    """Terms that an action looks up, and facts without which it cannot start."""

    terms: set[Atom]
    needed: set[Atom]


class Instantiator:
    """If it `cuts`, a step's duration may be shorter than its longest."""

    def __init__(
        self, expander: Expander, quantities: Quantities, durative: bool, cuts: bool
    ) -> None:
        self.readings: list[Reading] = []
        self.ranges: dict[Atom, Range] = {}
        self._cuts = cuts
        self._expander = expander
        self._quantities = quantities
        self._duration = Sum()
        self._weights = dict(quantities.metric)
        self.time_weight = self._weights.get(TOTAL_TIME, Fraction(not quantities.metric))
        if quantities.metric and TOTAL_TIME[0] in quantities.changed:
            self.time_weight = Fraction(0)  # The domain keeps its own total-time.
        # Without durative actions, time is counted in steps.
        self._step = {} if durative else {FIXED_COST: Sum((), self.time_weight)}

    def drafts(self, schema: Schema, arguments: Atom) -> list[Draft]:
        """One draft for each way to meet the action's conditions."""
        expander = self._expander
        name, binding = (schema.name, *arguments), bind(schema.parameters, arguments)
        terms = expander.consulted = set()
        drafts: list[Draft] = []
        if schema.ending:
            ways = []
            longest = schema.name in self._quantities.chosen_durations
            implied = self._study_range(schema, name, binding) if longest and self._cuts else ()
            for duration, allowed in durations(schema, binding, expander, longest, implied):
                drafts += self._durative(schema, name, binding, duration, allowed)
        else:
            ways = expander.expand(schema.precondition, binding)
            start = self._with_objects(ways, arguments)
            ways = [] if terms else ways
            if start:
                outcomes = list(self._outcomes(schema.changes, binding))
                drafts += follow(Draft(name, values=self._step), start, outcomes, expander)
        if terms:
            # Where a number decided the alternatives, only what they all must have is certain.
            for way in ways or [self._certain(schema, binding)]:
                self.readings.append(Reading(terms, {a for a, value in literals_of(way) if value}))
        return drafts

    def _with_objects(self, condition: Alternatives, names: Iterable[str]) -> Alternatives:
        """The condition, and that the problem has these objects."""
        absent = self._expander.setting.absent
        present = frozenset((flags.absent(name), False) for name in names if name in absent)
        return self._expander.conjoin([condition, [present]]) if present else condition

    def _certain(self, schema: Schema, binding: Binding) -> list[tuple[Atom, bool]]:
        setting = self._expander.setting
        tests = [part for part in conjuncts(schema.precondition) if isinstance(part, Test)]
        return [
            (substitute(test.atom, binding), test.value)
            for test in tests
            if test.atom[0] != "="
            and test.atom[0] not in setting.constant
            and test.atom[0] not in setting.definitions
        ]

    def _durative(
        self, schema: Schema, name: Atom, binding: Binding, duration: Sum, allowed: Alternatives
    ) -> Iterator[Draft]:
        expander, ending = self._expander, schema.ending
        assert ending is not None
        # A duration that varies is kept by name, or the start's effects would be applied to it.
        self._duration = duration
        self._quantities.duration = Sum.of(DURATION) if duration.terms else duration
        start = expander.expand(schema.precondition, binding)
        kept, end = (
            expander.expand(each, binding) for each in (ending.invariant, ending.condition)
        )
        both = expander.conjoin([kept, end])
        if not start or not both:
            return
        flows = list(self._outcomes(ending.flows, binding))
        first = list(self._outcomes(schema.changes, binding))
        last = list(self._outcomes(ending.changes, binding))
        cost = _payment(duration * self.time_weight)
        values = {DURATION: duration, cost.fluent: cost.amount}
        for way in self._with_objects(allowed, name[1:]):
            for begun in follow(Draft(name, way, values=values), start, first, expander):
                if not flows:
                    yield from follow(begun, both, last, expander)
                # What holds at both ends of a steady change holds in between.
                for held in kept if flows else ():
                    for flowed in follow(begun, [held], flows, expander):
                        yield from follow(flowed, expander.conjoin([[held], end]), last, expander)

    def _study_range(self, schema: Schema, name: Atom, binding: Binding) -> list[Sum]:
        """Note how the step could be shorter. Returns the limits that its conditions put on it."""
        assert schema.ending
        try:
            drafts = list(self._durative(schema, name, binding, Sum.of(_CHOSEN), ALWAYS))
        except RefusalError:  # such as a rate that is a sensed number
            return []
        if len(drafts) != 1 or drafts[0].conditional:
            return []
        lower = [
            self._expander.evaluate(expression, binding)[0]
            for relation, expression in schema.ending.duration
            if relation == ">="
        ]
        upper = []
        for bound in bounds_of(drafts[0].precondition):
            if weight := dict(bound.terms).get(_CHOSEN):
                limit = Sum.of(_CHOSEN) - Sum(bound.terms, -bound.value) * (1 / weight)
                margin = Sum((), _MARGIN * ("=" not in bound.relation))
                below = (bound.relation[0] == "<") == (weight > 0)
                upper += [limit - margin] * (below or bound.relation == "=")
                lower += [limit + margin] * (not below or bound.relation == "=")
        rates = {
            f: dict(value.terms).get(_CHOSEN, Fraction(0)) for f, value in drafts[0].values.items()
        }
        price = rates.pop(VARYING_COST, 0)
        if not any(value.terms for value in lower):
            self.ranges[name] = Range(
                max((value.constant for value in lower), default=Fraction(0)),
                tuple(sorted((f, rate) for f, rate in rates.items() if rate and f != DURATION)),
                Fraction(price),
            )
        return upper

    def _outcomes(self, changes: Sequence[Change], outer: Binding) -> Iterator[Outcome]:
        expander = self._expander
        for change in changes:
            for inner in expander.universe.bindings(change.variables):
                binding = outer | inner
                expander.spend(4 + len(inner) + len(change.add) + len(change.delete))
                conditions = expander.expand(change.condition, binding)
                earlier = ALWAYS if change.earlier == TRUE else self._earlier(change, binding)
                if not conditions or not earlier:
                    continue
                add = tuple(substitute(atom, binding) for atom in change.add)
                delete = tuple(substitute(atom, binding) for atom in change.delete)
                for name in inner.values():
                    harmless = not (add or change.updates) and all(name in a[1:] for a in delete)
                    if not harmless and not all(needs(each, name) for each in conditions):
                        expander.essential.add(name)
                conditions = self._with_objects(conditions, inner.values())
                writes, defined = self._writes(change.updates, binding)
                given = (w.fluent for w in writes if not w.additive)
                delete += tuple(map(flags.undefined, filter(self._quantities.doubtful, given)))
                yield Outcome(conditions, add, delete, writes, defined, earlier)

    def _earlier(self, change: Change, binding: Binding) -> Alternatives:
        """The condition on the state before the action, where ?duration is not yet a name."""
        quantities = self._quantities
        named, quantities.duration = quantities.duration, self._duration
        earlier = self._expander.expand(change.earlier, binding)
        quantities.duration = named
        return earlier

    def _writes(
        self, updates: Iterable[Update], binding: Binding
    ) -> tuple[tuple[Write, ...], Alternatives]:
        """What the updates do to fluents and cost, and when all that they read has a value."""
        expander, quantities = self._expander, self._quantities
        writes, defined = [], [ALWAYS]
        for update in updates:
            target = substitute(update.target, binding)
            kept, weight = target[0] not in quantities.ignored, self._weights.get(target)
            if not kept and not weight:
                terms = [t for t in terms_in(update.amount) if t[0] not in quantities.ignored]
                defined += [expander.evaluate(term, binding)[1] for term in terms]
                continue
            amount, known = expander.evaluate(update.amount, binding)
            defined.append(known)
            if kept:
                exists = expander.evaluate(target, {})[1]
                defined += [exists] * update.additive
                writes.append(Write(target, amount, update.additive))
            if weight:
                _check_growth(update, target, weight)
                writes.append(_payment(amount * weight))
        return tuple(writes), expander.conjoin(defined) if len(defined) > 1 else ALWAYS


def _payment(amount: Sum) -> Write:
    return Write(VARYING_COST if amount.terms else FIXED_COST, amount, True)


def _check_growth(update: Update, target: Atom, weight: Fraction) -> None:
    if not update.additive or (update.node.head == "increase") != (weight > 0):
        raise update.node.error(
            f"the metric counts {bracketed(target)}, which {update.node} can improve: negative "
            "costs are not supported, so a metric may use only numbers that never get better"
        )
