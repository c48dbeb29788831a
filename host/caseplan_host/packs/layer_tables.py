"""Finding a task's clock, and what a state can forget as it goes on (docs/pack-format.md)."""

from collections import defaultdict
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from math import inf
from statistics import median

from caseplan_host.packs.projections import Projection
from caseplan_host.packs.scaling import effects
from caseplan_host.packs.tables import MOST_WORDS, Layout, as_rows, pack_words

_FEWEST_LAYERS = 5


def layer_sections(layout: Layout) -> dict[bytes, bytes]:
    """The sections for branch and bound by layers, or none if the task has no clock."""
    p = Projection(layout)
    clock = max(_clocks(p), key=len, default=[])
    if len(clock) < _FEWEST_LAYERS or layout.pricing.scheduled:
        return {}
    rows = p.rows(p.facts, p.facts, p.fluents)
    shifts = {p.words_of(fluent)[0]: 1 + bits for fluent, bits in _usual_changes(p).items()}
    rows += [clock, _counters(p), [shifts.get(word, 0) for word in rows[1]]]
    tables = {b"LAYR": as_rows(rows), b"PAST": as_rows(_forgotten(p, clock))}
    if max(map(len, tables.values())) > MOST_WORDS:
        return {}
    return {tag: pack_words(table) for tag, table in tables.items()}


def _clocks(p: Projection) -> Iterator[list[int]]:
    # Lists of facts such that an operator which adds one needs an earlier one.
    task, numbers = p.layout.task, p.layout.numbers
    named = [(fact[0], True) for fact in task.facts]
    named += [(task.facts[fact][0], False) for fact in p.layout.operators.negated]
    needed = {fact for each in p.operators for fact in each.pre}
    added = {fact for each in p.operators for fact in each.add}
    groups = defaultdict(set)
    for fact, name in enumerate(named):
        groups[name].add(fact)
    for group in groups.values():
        if group & added:
            yield _by_moves(p, group)
        else:
            yield _by_deletion(p, group & p.facts & needed, added)
    for fluent in sorted(p.fluents):
        tests = sorted(p.tests_on([fluent]) & needed - added)
        sums = {fact: numbers.tests[fact - p.first_test] for fact in tests if numbers}
        single = [fact for fact, each in sums.items() if len(each.terms) == 1 and not each.edits]
        yield sorted(single, key=lambda fact: sums[fact].constant / abs(sums[fact].terms[0][1]))


def _by_moves(p: Projection, group: set[int]) -> list[int]:
    # As in (not (now ?a)) (now ?b).
    earlier: dict[int, set[int]] = {}
    for each in p.operators:
        for fact in sorted(group.intersection(each.add)):
            left = group.intersection(each.pre, p.operators[each.action].delete + each.delete)
            if not left:
                return []
            earlier.setdefault(fact, set()).update(left)
    try:
        graph = {fact: sorted(sources) for fact, sources in earlier.items()}
        order = list(TopologicalSorter(graph).static_order())
    except CycleError:
        return []
    return order if len(order) - len(earlier) == 1 else []  # or else several things move


def _by_deletion(p: Projection, group: set[int], added: set[int]) -> list[int]:
    # As in (done ?a) (not (done ?b)), where each can go only after the one before.
    makers, needs = defaultdict(set), {}
    for each in p.operators:
        gone = group.intersection(each.delete)
        for fact in each.add:
            makers[fact].add(min(gone, default=None))
        for fact in gone:
            needs[fact] = needs.get(fact, added).intersection(each.pre)
    following = {
        before: fact
        for fact in sorted(needs)
        for need in needs[fact]
        for before in makers[need]
        if len(makers[need]) == 1 and before not in (None, fact)
    }
    order = sorted(following.keys() - following.values())
    while order and order[-1] in following and len(order) <= len(group):
        order.append(following[order[-1]])
    return order if len(order) == len(set(order)) == len(following) + 1 else []


def _forgotten(p: Projection, clock: list[int]) -> list[list[int]]:
    task, numbers = p.layout.task, p.layout.numbers
    layer = {fact: i for i, fact in enumerate(clock)}
    facts: dict[int, float] = defaultdict(int)  # the last layer that reads or changes each
    fluents: dict[int, float] = defaultdict(int)
    for each in p.operators:
        last = min((layer[fact] for fact in each.pre if fact in layer), default=inf)
        for fact in each.pre + each.add + each.delete:
            facts[fact] = max(facts[fact], last)
        action = task.actions[each.action]
        sums = [action.extra_cost, action.duration]
        used = set()
        for part in effects([action]):
            sums += [c.expression for c in part.comparisons] + [v for _, v in part.assignments]
            used.update(fluent for fluent, _ in part.assignments)
        for fluent in used.union(f for linear in sums if linear for f, _ in linear.terms):
            fluents[fluent] = max(fluents[fluent], last)
    for test in numbers.tests if numbers else ():
        if len(test.terms) > 1:  # it is worked out again when any of its fluents changes
            fluents |= {fluent: inf for fluent, _ in test.terms}

    rows = []
    for now in range(len(clock)):
        gone = {f for f in p.facts - layer.keys() if f < p.first_test and facts[f] == now}
        dead = [fluent for fluent in sorted(p.fluents) if fluents[fluent] == now]
        masks = enumerate(p.as_set(gone | p.tests_on(dead) - layer.keys()))
        pairs = [(word, bits ^ 0xFFFF) for word, bits in masks if bits]
        pairs += [(word, 0) for fluent in dead for word in p.words_of(fluent)]
        rows.append([word for pair in pairs for word in pair])
    return rows


def _counters(p: Projection) -> list[int]:
    # The goal's tests on fluents that only it reads, and that change one way by constant amounts.
    task, numbers = p.layout.task, p.layout.numbers
    read = {f for a in task.actions for s in (a.extra_cost, a.duration) if s for f, _ in s.terms}
    signs = defaultdict(set)
    for fluent, value in numbers.assignments if numbers else ():
        read.update(other for other, _ in value.terms if other != fluent)
        steady = value.terms == ((fluent, 1),) and not value.edits
        signs[fluent].add(value.constant < 0 if steady else None)
    return [
        p.first_test + 2 * fluent + falls
        for fluent, ways in sorted(signs.items())
        for falls in (False, True)
        if numbers
        and ways == {falls}
        and fluent not in read
        and len(numbers.watchers[fluent]) == 2
        and numbers.tests[2 * fluent].terms == ((fluent, 1),)
        and not numbers.tests[2 * fluent].rest
    ]


def _usual_changes(p: Projection) -> dict[int, int]:
    # In bits, as the first sample's numbers would have them.
    task, numbers = p.layout.task, p.layout.numbers
    if not numbers:
        return {}
    values = [value for _, value in task.samples[0].values]
    changes = defaultdict(list)
    for fluent, value in numbers.assignments:
        change = value.constant + sum(weight * values[f] for f, weight in value.terms)
        changes[fluent] += [abs(change - values[fluent])] * (change != values[fluent])
    return {
        fluent: min(
            max(int(median(sizes or [1]) * numbers.scales.scales[fluent]), 1).bit_length(), 29
        )
        - 1
        for fluent, sizes in changes.items()
    }
