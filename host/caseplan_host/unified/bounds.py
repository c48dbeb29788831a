"""Bounds that PDDL lacks: those of a type such as IntType(0, 10), and open ones on a duration."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from fractions import Fraction
from itertools import product

from unified_planning.model import DurativeAction, Effect, FNode, InstantaneousAction, Problem
from unified_planning.model.metrics import MinimizeActionCosts

from caseplan_host.errors import InputError

_MOST_EFFECTS = 5  # of one action on one bounded fluent


def guard_bounds(problem: Problem) -> None:
    """Let no action take a number outside the bounds of its type."""
    with _editing_actions(problem):
        _guard_actions(problem)


def close_durations(problem: Problem, epsilon: Fraction) -> bool:
    """Move each open bound of a duration inwards by `epsilon`. Return whether there was one."""
    actions = [each for each in problem.actions if isinstance(each, DurativeAction)]
    actions = [a for a in actions if a.duration.is_left_open() or a.duration.is_right_open()]
    with _editing_actions(problem):
        for action in actions:
            span, margin = action.duration, epsilon
            if (width := (span.upper - span.lower).simplify()).is_constant():
                margin = min(margin, Fraction(width.constant_value()) / 2) or margin
            lower = span.lower + margin * span.is_left_open()
            upper = span.upper - margin * span.is_right_open()
            action.set_closed_duration_interval(lower.simplify(), upper.simplify())
    return bool(actions)


@contextmanager
def _editing_actions(problem: Problem) -> Iterator[None]:
    # A metric looks an action up by its contents, which are about to change.
    metrics = [m for m in problem.quality_metrics if isinstance(m, MinimizeActionCosts)]
    costs = [[(action, m.get_action_cost(action)) for action in problem.actions] for m in metrics]
    yield
    for metric, pairs in zip(metrics, costs, strict=True):
        metric.costs.clear()
        for action, cost in pairs:
            if cost is None:
                raise InputError(f"the action {action.name} has no cost, and there is no default")
            metric.costs[action] = cost


def _guard_actions(problem: Problem) -> None:
    for action in problem.actions:
        if isinstance(action, InstantaneousAction):
            effects = [effect for effect in action.effects if _is_bounded(effect)]
            for effect in effects:
                fluent = effect.fluent.fluent()
                others = [e for e in effects if e is not effect and e.fluent.fluent() == fluent]
                if len(others) >= _MOST_EFFECTS or (others and effect.is_forall()):
                    raise _refusal(action.name, effect)
                for guard in _guards(effect, others):
                    action.add_precondition(guard)
        elif isinstance(action, DurativeAction):
            for effects in action.effects.values():
                for effect in filter(_is_bounded, effects):
                    raise _refusal(action.name, effect)


def _refusal(action: str, effect: Effect) -> InputError:
    return InputError(
        f"the action {action} changes {effect.fluent.fluent().name} in a way that its bounds cannot"
        " be checked for: give it a type without bounds, and state them as conditions"
    )


def _bounds(effect: Effect) -> list[int | None]:
    return [getattr(effect.fluent.type, name, None) for name in ("lower_bound", "upper_bound")]


def _is_bounded(effect: Effect) -> bool:
    return _bounds(effect) != [None, None]


def _guards(effect: Effect, others: Sequence[Effect]) -> Iterator[FNode]:
    # Changes to one number add up. So there is a guard for each choice of the others that join in.
    make = effect.environment.expression_manager
    least, most = _bounds(effect)
    others = [] if effect.is_assignment() else [e for e in others if not e.is_assignment()]
    joins = [
        make.And(other.condition, *map(make.Equals, effect.fluent.args, other.fluent.args))
        for other in others
    ]
    for chosen in product((False, True), repeat=len(others)):
        value = effect.value if effect.is_assignment() else effect.fluent
        changes = [effect, *(other for other, joined in zip(others, chosen, strict=True) if joined)]
        falls = rises = effect.is_assignment()
        for change in () if effect.is_assignment() else changes:
            value = (make.Plus if change.is_increase() else make.Minus)(value, change.value)
            constant = change.value.is_constant()
            upward = constant and (change.value.constant_value() > 0) == change.is_increase()
            rises |= upward or not constant
            falls |= not upward
        limits = [make.GE(value, least)] if least is not None and falls else []
        limits += [make.LE(value, most)] if most is not None and rises else []
        when = (each if on else make.Not(each) for each, on in zip(joins, chosen, strict=True))
        guard = make.Implies(make.And(effect.condition, *when), make.And(limits)).simplify()
        yield make.Forall(guard, *effect.forall) if effect.is_forall() else guard
