"""Laying a task's movers out as the tables that the core reads (docs/pack-format.md)."""

from collections import defaultdict
from dataclasses import replace
from itertools import groupby

from caseplan.loading.routes import MOST_CELLS
from caseplan.routes.shortest_paths import COLUMN, DERIVED, ORDINARY
from caseplan_host.packs.movers import Mover, find_chores, find_movers, find_variants, trades
from caseplan_host.packs.numbers import as_stored
from caseplan_host.packs.tables import MOST_WORDS, Layout, as_rows, pack_words
from caseplan_host.task import Task

_LENGTHS_BYTES = 5 * 1024
_MOST_SINGLE_MOVES = 64


def route_sections(layout: Layout) -> dict[bytes, bytes]:
    """The sections for routes, or none if the task has no mover."""
    task, operators, numbers = layout.task, layout.operators, layout.numbers
    movers = find_movers(task)
    if not movers:
        return {}
    roles = _roles(layout, movers)
    moves = {move for mover in movers for move in mover.moves}
    others = [o for o in operators.all if o.action not in moves and o.add + o.delete + o.sets]
    stops = {fact for operator in others for fact in operator.pre if roles[fact] < DERIVED}
    changed = {fact for operator in others for fact in operator.add + operator.delete}
    changed.update(range(len(task.facts) + len(operators.negated), operators.facts))

    place_rows: dict[int, list[int]] = {}
    mover_rows = []
    for number, mover in enumerate(movers):
        column = {fact: i for i, fact in enumerate(sorted(mover.places & stops), 1)}
        leaving = defaultdict(list)
        for move in mover.moves:
            leaving[task.actions[move].delete[0]].append(move)
        for fact in mover.places:
            place_rows[fact] = [fact, number, column.get(fact, 0), *_spans(leaving[fact])]
        needs = {fact for move in mover.moves for fact in operators.all[move].pre}
        gates = sorted(fact for fact in needs & changed if roles[fact] == ORDINARY)
        mover_rows.append([*_tank(layout, mover), *gates])

    limits = [numbers.scales.limits[m.tank] for m in movers if numbers and m.tank is not None]
    columns = 1 + max(row[COLUMN] for row in place_rows.values())
    rows = min(len(stops) + len(movers), _LENGTHS_BYTES // (columns * (8 if limits else 4)))
    rows = max(rows, len(movers), *(len(stops.intersection(o.pre)) for o in operators.all))
    openers, fillers = find_chores(task, movers)
    trading = [mover for mover in movers if trades(task, mover)]
    single = [move for mover in trading for move in mover.moves]
    tables = {
        b"ROUT": [rows, columns, *as_stored(min(limits, default=0)), len(openers)]
        + [len(openers + fillers)] * bool(trading),
        b"ROLE": roles,
        b"PLAC": as_rows([place_rows[fact] for fact in sorted(place_rows)]),
        b"MOVR": as_rows(mover_rows),
        b"CHOR": openers + fillers + single * (len(single) <= _MOST_SINGLE_MOVES),
        b"KINS": _rings(find_variants(task, movers), len(task.actions)),
    }
    if rows * columns > MOST_CELLS or max(map(len, tables.values())) > MOST_WORDS:
        return {}
    return {tag: pack_words(table) for tag, table in tables.items()}


def without_maps(task: Task) -> Task:
    """The task less what skeletons have no use for, so that its tables are smaller.

    That is the constant atoms that only moves need, and the orderings of goals to be in a place.
    """
    movers = find_movers(task)
    moves = {move for mover in movers for move in mover.moves}
    main = {action.name[0] for number, action in enumerate(task.actions) if number not in moves}
    places = {(task.facts[place], True) for mover in movers for place in mover.places}
    samples = tuple(
        replace(each, goals=tuple(tuple(x for x in goal if x not in places) for goal in each.goals))
        for each in task.samples
    )
    relations = {name: atoms for name, atoms in task.relations.items() if name in main}
    return replace(task, relations=relations, samples=samples)


def _roles(layout: Layout, movers: list[Mover]) -> list[int]:
    negated, positives = layout.operators.negated, len(layout.task.facts)
    roles = [ORDINARY] * layout.operators.facts
    for number, fact in enumerate(sorted(place for mover in movers for place in mover.places)):
        roles[fact] = number
    for twin, fact in enumerate(negated, positives):
        roles[twin] = ORDINARY if roles[fact] == ORDINARY else DERIVED
    for mover in movers:
        if layout.numbers and mover.tank is not None:
            for test in layout.numbers.watchers[mover.tank]:
                roles[positives + len(negated) + test] = DERIVED
    return roles


def _tank(layout: Layout, mover: Mover) -> list[int]:
    # Where it is in a state, and the most that any move must leave in it.
    numbers = layout.numbers
    if not numbers or mover.tank is None:
        return [0, 0, 0]
    limit = numbers.scales.limits[mover.tank]
    reserve = -limit
    for move in (layout.task.actions[number] for number in mover.moves):
        drain = -sum(numbers.scales.result(each).constant for each in move.assignments)
        for test in (numbers.tests[number] for number in numbers.needed(move.comparisons)):
            if test.terms == ((mover.tank, 1),):
                reserve = max(reserve, -test.constant - drain)
    return [layout.operators.facts // 16 + 1 + 2 * mover.tank, *as_stored(min(reserve, limit))]


def _rings(groups: list[list[int]], count: int) -> list[int]:
    following = list(range(count))
    for group in groups:
        for action, other in zip(group, group[1:] + group[:1], strict=True):
            following[action] = other
    return following if groups else []


def _spans(numbers: list[int]) -> list[int]:
    # Each run of consecutive numbers, as its first and its end.
    runs = (list(run) for _, run in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0]))
    return [bound for run in runs for bound in (run[0][1], run[-1][1] + 1)]
