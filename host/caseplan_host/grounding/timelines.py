"""What each step reads and changes, and when: all that decides which steps may overlap."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from fractions import Fraction

from caseplan.schedule.times import CLEAR, RAISE, READ
from caseplan.schedule.windows import AT_END, AT_START, OVER_ALL
from caseplan_host.grounding.expansion import Expander, substitute
from caseplan_host.pddl.arithmetic import RefusalError, terms_in
from caseplan_host.pddl.domain import Domain
from caseplan_host.pddl.formulas import TRUE, Compare, Formula, Junction, Test, tests_in
from caseplan_host.pddl.schemas import Change, Schema
from caseplan_host.pddl.syntax import bracketed
from caseplan_host.pddl.universe import Binding, bind
from caseplan_host.task import Atom, Timeline, Use


class Timelines:
    """Actions change the predicates and functions in `changing`, and events those in `timed`."""

    def __init__(
        self, domain: Domain, expander: Expander, changing: Collection[str], timed: Collection[str]
    ) -> None:
        self._definitions, self._expander = domain.definitions, expander
        self._varying, self._timed = {*changing, *timed}, timed

    def of(self, schema: Schema, arguments: Atom) -> Timeline:
        """Raises RefusalError if the step's use of a timed fact cannot be scheduled."""
        binding, ending = bind(schema.parameters, arguments), schema.ending
        tested = [(schema.precondition, AT_START)]
        changes = [(change, AT_START) for change in schema.changes]
        uses: set[Use] = set()
        if ending:
            tested += [(ending.invariant, OVER_ALL), (ending.condition, AT_END)]
            changes += [(change, AT_END) for change in (*ending.flows, *ending.changes)]
            terms = (term for _, expression in ending.duration for term in terms_in(expression))
            uses |= {Use(substitute(term, binding), READ, AT_START) for term in terms}
        amounts: dict[Atom, list[Fraction]] = defaultdict(lambda: [Fraction(0)] * 3)
        steady: set[Use] = set()  # sure changes by a constant amount
        for change, when in changes:
            for inner in self._expander.universe.bindings(change.variables):
                uses |= set(self._of_change(change, binding | inner, when))
                for update in change.updates:
                    target = substitute(update.target, binding | inner)
                    sure = change.condition == change.earlier == TRUE and update.additive
                    if sure and self._varying.isdisjoint(t[0] for t in terms_in(update.amount)):
                        amount = self._expander.evaluate(update.amount, binding | inner)[0]
                        sure = not amount.terms and not (ending and change in ending.flows)
                        amounts[target][when] += amount.constant
                    else:
                        sure = False
                    (steady if sure else uses).add(Use(target, RAISE, when))
        read = {Use(a, READ, when) for each, when in tested for a in self._atoms(each, binding)}
        others = {use.atom for use in uses} | {use.atom for use in read if use.when == AT_END}
        loans = [
            (fluent, at[AT_START])
            for fluent, at in sorted(amounts.items())
            if at[AT_START] == -at[AT_END] != 0 and fluent not in others
        ]
        begun = {use.atom for use in uses if use.way != READ and use.when == AT_START}
        for atom, _, when in read:
            if atom[0] in self._timed and atom in begun and when != AT_START:
                raise RefusalError(
                    f"sets {bracketed(atom)} at its start and needs it later, which is not"
                    " supported for a fact that events change"
                )
        every = (use for use in uses | steady | read if use.atom[0] in self._varying)
        return Timeline(tuple(sorted(every)), tuple(loans))

    def _of_change(self, change: Change, binding: Binding, when: int) -> Iterator[Use]:
        premises = [(change.condition, when), (change.earlier, AT_START)]
        read = [Use(a, READ, at) for each, at in premises for a in self._atoms(each, binding)]
        written = [Use(substitute(atom, binding), RAISE, when) for atom in change.add]
        written += [Use(substitute(atom, binding), CLEAR, when) for atom in change.delete]
        for atom, _, _ in read + written * (not change.condition == change.earlier == TRUE):
            if atom[0] in self._timed:
                raise RefusalError(
                    f"has a conditional effect that uses {bracketed(atom)}, which events change;"
                    " write it as two actions"
                )
        yield from read + written
        for update in change.updates:
            yield from (Use(substitute(t, binding), READ, when) for t in terms_in(update.amount))
            if not update.additive:
                yield Use(substitute(update.target, binding), CLEAR, when)

    def _atoms(self, formula: Formula, binding: Binding) -> set[Atom]:
        # All that it mentions, through its quantifiers and its derived predicates.
        found: set[Atom] = set()
        pending = [(formula, binding)]
        while pending:
            part, bound = pending.pop()
            self._expander.spend(1)
            if isinstance(part, Test):
                atom = substitute(part.atom, bound)
                if atom[0] in self._definitions and atom not in found:
                    rules = self._definitions[atom[0]].rules
                    pending += [(each.body, bind(each.parameters, atom[1:])) for each in rules]
                found.add(atom)
            elif isinstance(part, Compare):
                found.update(substitute(term, bound) for term in terms_in(part.difference))
            elif isinstance(part, Junction):
                pending += [(each, bound) for each in part.parts]
            else:
                inner = self._expander.universe.bindings([part.variable])
                pending += [(part.body, bound | each) for each in inner]
        return found


def effects_wait_for_the_end(
    domain: Domain, goals: list[Formula], changed: Collection[str]
) -> bool:
    """Whether nothing can use an action's effect before its end, or supply a need after its start.

    The earliest time of a fact is then that at which some action for it can end.
    """
    formulas = [*domain.formulas, *goals]
    tests = [test for formula in formulas for test in tests_in(formula)]
    wanted = {(test.atom[0], test.value) for test in tests}
    if any(name in domain.definitions and not value for name, value in wanted):
        wanted |= {(name, not value) for name, value in wanted}
    for schema in domain.schemas:
        if ending := schema.ending:
            early = {(a[0], True) for change in schema.changes for a in change.add}
            early |= {(a[0], False) for change in schema.changes for a in change.delete}
            late = {test.atom[0] for test in tests_in(ending.condition)}
            if early & wanted or any(
                name in changed or name in domain.definitions for name in late
            ):
                return False
    return True
