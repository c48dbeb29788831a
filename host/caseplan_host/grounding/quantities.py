"""Which numbers are constants, which are fluents, and which only count as cost."""

from collections.abc import Collection, Iterator, Sequence
from fractions import Fraction

from caseplan_host.pddl.arithmetic import DURATION, Expression, Operation, Sum, terms_in
from caseplan_host.pddl.derived import needed
from caseplan_host.pddl.domain import Domain
from caseplan_host.pddl.formulas import Compare, leaves, numbers_in
from caseplan_host.pddl.instance import Instance
from caseplan_host.pddl.metrics import common_metric
from caseplan_host.task import Atom


class Quantities:
    """The numbers of a domain and its samples. `varying` terms are fluents whatever they are."""

    def __init__(
        self,
        domain: Domain,
        samples: Sequence[Instance],
        sensed: Collection[str],
        varying: Collection[Atom],
    ) -> None:
        updates = [update for schema in domain.schemas for update in schema.updates]
        self.changed = frozenset(update.target[0] for update in updates)
        self.metric = common_metric(samples, self.changed, domain.durative)
        self.ignored = self.changed - self._read_functions(domain, samples, sensed)
        self.chosen_durations = frozenset(
            schema.name for schema in domain.schemas if schema.chooses_duration(self.ignored)
        )
        self.values: dict[Atom, Fraction] = {
            term: value for each in samples[::-1] for term, (value, _) in each.values.items()
        }
        """As the first sample that has each gives it."""
        self.duration = Sum()
        """What ?duration stands for in the action at hand."""
        self._samples = samples
        self._varying = varying
        # A term with no value can get one only from a sensor or an `assign`.
        self._open = {update.target[0] for update in updates if not update.additive} | {*sensed}
        kept = self.changed.union(sensed) - self.ignored
        self.fluents = {term for term in self.values if term[0] in kept}
        """It grows as `value_of` meets others."""

    def value_of(self, term: Atom) -> Sum | None:
        if term == DURATION:
            return self.duration
        if term in self.fluents or term in self._varying or term[0] in self._open:
            self.fluents.add(term)
            return Sum.of(term)
        return Sum((), self.values[term]) if term in self.values else None

    def doubtful(self, fluent: Atom) -> bool:
        """Whether some sample has its objects, and gives it no value."""
        return fluent != DURATION and any(
            fluent not in sample.values and sample.has(fluent) for sample in self._samples
        )

    def _read_functions(
        self, domain: Domain, samples: Sequence[Instance], sensed: Collection[str]
    ) -> set[str]:
        """Those on which a condition, a sample's goal, a duration or a cost depends."""
        goals = [sample.goal for sample in samples]
        goals += [rule.body for rule in needed(goals, domain.definitions)]
        read = {term[0] for formula in domain.formulas + goals for term in numbers_in(formula)}
        read.update(sensed)
        for schema in domain.schemas:
            for _, expression in schema.ending.duration if schema.ending else ():
                read.update(term[0] for term in terms_in(expression))
        priced = {term[0] for term, _ in self.metric}
        updates = [update for schema in domain.schemas for update in schema.updates]
        while True:
            amounts = [u.amount for u in updates if u.target[0] in read or u.target[0] in priced]
            more = {term[0] for amount in amounts for term in terms_in(amount)} - read
            if not more:
                return read
            read |= more


def factors(domain: Domain) -> frozenset[str]:
    """The functions that divide, or that multiply another: as fluents they may not be linear."""
    compared = [leaf for formula in domain.formulas for leaf in leaves(formula)]
    expressions = [leaf.difference for leaf in compared if isinstance(leaf, Compare)]
    expressions += [update.amount for schema in domain.schemas for update in schema.updates]
    durations = [e for each in domain.schemas if each.ending for _, e in each.ending.duration]
    terms = {term for expression in expressions + durations for term in _factors(expression)}
    if DURATION in terms:
        terms.update(term for expression in durations for term in terms_in(expression))
    return frozenset(term[0] for term in terms - {DURATION})


def _factors(expression: Expression) -> Iterator[Atom]:
    if isinstance(expression, Operation):
        terms = [list(terms_in(operand)) for operand in expression.operands]
        if expression.operator == "/" and terms[1]:
            yield from terms[1]
        if expression.operator == "*" and sum(map(bool, terms)) > 1:
            yield from (term for each in terms for term in each)
        for operand in expression.operands:
            yield from _factors(operand)
