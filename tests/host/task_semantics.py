"""What a compiled task means, in the plainest terms.

States are sets of atoms. A fluent's value is in the set too, as ("=", fluent, Fraction).
"""

from heapq import heappop, heappush
from itertools import count

from tests.host.formula_semantics import RELATIONS, values_in
from tests.host.random_domains import Move


def start_of(problem):
    return frozenset(problem.state) | {("=", *each) for each in problem.values}


def moves(task, state):
    """Where each applicable action leads, at what cost, and in what time."""
    true = {number for number, fact in enumerate(task.facts) if fact in state}
    values = values_in(state)

    def value(linear):
        return linear.constant + sum(w * values[task.fluents[f]] for f, w in linear.terms)

    def fires(effect):
        return (
            true.issuperset(effect.true)
            and true.isdisjoint(effect.false)
            and all(RELATIONS[c.relation](value(c.expression), 0) for c in effect.comparisons)
        )

    found = {}
    for action in filter(fires, task.actions):
        effects = [action, *filter(fires, action.conditional)]
        after = true.difference(*(each.delete for each in effects))
        after.update(*(each.add for each in effects))
        new = {task.fluents[f]: value(to) for each in effects for f, to in each.assignments}
        atoms = {task.facts[n] for n in after} | {("=", *each) for each in (values | new).items()}
        cost = action.cost + (value(action.extra_cost) if action.extra_cost else 0)
        move = Move(frozenset(atoms), cost, action.duration and value(action.duration))
        assert found.setdefault(action.name, move) == move
    return found


def successors(task, state):
    """The state that each applicable action leads to."""
    return {name: move.state for name, move in moves(task, state).items()}


def meets(problem, state):
    values = values_in(state)
    return any(
        all((atom in state) == value for atom, value in goal)
        and all(
            RELATIONS[bound.relation](sum(w * values[f] for f, w in bound.terms), bound.value)
            for bound in (problem.bounds[number] if problem.bounds else ())
        )
        for number, goal in enumerate(problem.goals)
    )


def shortest_plan(task, problem):
    """Each step with its `Move`, by breadth-first search; None if there is no plan."""
    layer = {start_of(problem): ()}
    seen = set(layer)
    while layer:
        for state, plan in layer.items():
            if meets(problem, state):
                return plan
        layer = {
            move.state: (*plan, (name, move))
            for state, plan in layer.items()
            for name, move in moves(task, state).items()
            if move.state not in seen
        }
        seen |= layer.keys()
    return None


def shortest_plan_length(task, problem):
    plan = shortest_plan(task, problem)
    return None if plan is None else len(plan)


def least_cost(task, problem):
    """By Dijkstra's method; None if there is no plan."""
    order, seen = count(), set()
    frontier = [(0, next(order), start_of(problem))]
    while frontier:
        cost, _, state = heappop(frontier)
        if meets(problem, state):
            return cost
        if state not in seen:
            seen.add(state)
            for move in moves(task, state).values():
                heappush(frontier, (cost + move.cost, next(order), move.state))
    return None
