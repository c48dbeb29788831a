"""How long a durative action is taken to last, and whether overlap could ever be needed."""

from collections.abc import Collection, Iterator, Sequence
from fractions import Fraction

from caseplan_host.grounding.alternatives import Alternatives, compare
from caseplan_host.grounding.expansion import Expander
from caseplan_host.pddl.arithmetic import Sum, terms_in
from caseplan_host.pddl.formulas import TRUE, Formula, Test, atoms_in, conjuncts
from caseplan_host.pddl.schemas import Schema
from caseplan_host.pddl.universe import Binding

_UNBOUNDED = Sum((), Fraction(1))
"""The duration of an action that could be as short or as long as it liked."""


def durations(
    schema: Schema, binding: Binding, expander: Expander, longest: bool, implied: Sequence[Sum] = ()
) -> Iterator[tuple[Sum, Alternatives]]:
    """Each value that the duration may take, and when it does. A state allows at most one.

    Of a range it is the least if that is above zero, and else the greatest. Where effects depend
    on it, as when charging, the caller asks for the `longest`. It is at most each of `implied`.
    """
    assert schema.ending is not None
    bounds = [("<=", value) for value in implied]
    defined = []
    for relation, expression in schema.ending.duration:
        value, condition = expander.evaluate(expression, binding)
        bounds.append((relation, value))
        defined.append(condition)
    exact, least, greatest = ([v for r, v in bounds if r == each] for each in ("=", ">=", "<="))

    choices: list[tuple[Sum, list[Alternatives]]]
    if exact or (greatest and longest):
        choices = [(value, []) for value in exact[:1] or greatest]
    else:
        choices = [(value, [compare(value, ">")]) for value in least]
        no_least = [compare(value, "<=") for value in least]
        choices += [(value, no_least) for value in greatest or [_UNBOUNDED]]
    for duration, conditions in choices:
        within = [compare(duration - value, relation) for relation, value in bounds]
        if condition := expander.conjoin([*defined, *conditions, *within, compare(duration, ">=")]):
            yield duration, condition


def overlap_is_useless(schemas: Sequence[Schema], changing: Collection[str]) -> bool:
    """Whether every problem that has a plan surely has one in which no actions overlap.

    `changing` has the predicates and functions whose values can change during a plan.
    """
    return _share_a_lock(schemas) or all(_is_one_moment(each, changing) for each in schemas)


def _share_a_lock(schemas: Sequence[Schema]) -> bool:
    """Whether all actions need one fact at their start, which is false while any of them runs."""
    locks = None
    for schema in schemas:
        held = {
            part.atom
            for part in conjuncts(schema.precondition)
            if isinstance(part, Test) and part.value and not any("?" in t for t in part.atom)
        }
        if schema.ending:
            sure = [c for c in schema.changes if c.condition == TRUE and not c.variables]
            added = {atom[0] for change in schema.changes for atom in change.add}
            held &= {atom for change in sure for atom in change.delete if atom[0] not in added}
        locks = held if locks is None else locks & held
    return bool(locks)


def _is_one_moment(schema: Schema, changing: Collection[str]) -> bool:
    """Whether all that it reads and changes, it does at its start, or all at its end."""

    def steady(*formulas: Formula) -> bool:
        return not any(atom[0] in changing for formula in formulas for atom in atoms_in(formula))

    ending = schema.ending
    if ending is None:
        return True
    if ending.flows:
        return False
    if not ending.changes:
        return steady(ending.invariant, ending.condition)
    measured = (term[0] for _, expression in ending.duration for term in terms_in(expression))
    return (
        not schema.changes
        and steady(schema.precondition, ending.invariant, *(c.earlier for c in ending.changes))
        and not any(name in changing for name in measured)
    )
