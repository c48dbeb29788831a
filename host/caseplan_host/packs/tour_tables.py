"""Finding a task's marks, and what tells its places apart (docs/pack-format.md)."""

from collections import defaultdict

from caseplan_host.packs.projections import Projection
from caseplan_host.packs.scaling import effects
from caseplan_host.packs.tables import Layout, as_rows, pack_words

_FEWEST_MARKS = 12  # in some sample's goal


def tour_sections(layout: Layout) -> dict[bytes, bytes]:
    """The section for tours, or none unless the samples ask for many goals that nothing undoes."""
    p, task, numbers = Projection(layout), layout.task, layout.numbers
    twin = {fact: len(task.facts) + i for i, fact in enumerate(layout.operators.negated)}
    literals = {(atom, True): fact for fact, atom in enumerate(task.facts)}
    literals |= {(task.facts[fact], False): negation for fact, negation in twin.items()}
    goals = [goal for sample in task.samples for goal in sample.goals]
    kinds = {(atom[0], true) for goal in goals for atom, true in goal}
    likely = {fact for (atom, true), fact in literals.items() if (atom[0], true) in kinds}
    marks = likely & p.facts - {fact for each in p.operators for fact in each.delete}
    asked = (sum(literals.get(each) in marks for each in goal) for goal in goals)
    if max(asked, default=0) < _FEWEST_MARKS:
        return {}

    # A number is a position if it is tested for equality, or from both sides on the way to a mark.
    positions = {
        fluent
        for part in effects(task.actions)
        for each in part.comparisons
        for fluent, _ in each.expression.terms
        if each.relation == "="
    }
    marking = [each for each in p.operators if marks.intersection(each.add)]
    sides = defaultdict(set)
    for fact in {fact for each in marking for fact in each.pre if fact >= p.first_test}:
        for fluent, weight in numbers.tests[fact - p.first_test].terms if numbers else ():
            sides[fluent].add(weight > 0)
    positions = p.fluents & positions.union(f for f, seen in sides.items() if len(seen) == 2)

    # What is used up along with a mark, such as (dirty ?c), does not change within a leg.
    markers = {each.action for each in marking}
    others = [each for each in p.operators if each.action not in markers]
    taken = {fact for each in marking for fact in each.delete}
    taken -= {fact for each in p.operators for fact in each.add}
    taken -= {fact for each in others for fact in each.delete}
    needed = {fact for each in p.operators for fact in each.pre}
    stored = p.facts & (needed | likely | set(range(p.first_test, layout.operators.facts)))
    stored -= marks | taken
    places = {fact for fact in stored if fact < p.first_test}

    moved = {
        number
        for number, action in enumerate(task.actions)
        if any(fluent in positions for part in effects([action]) for fluent, _ in part.assignments)
    }
    moving = [each for each in p.operators if each.action in moved or places & {*each.add}]
    wanted = {fact for each in marking + moving for fact in each.pre}
    wanted |= {p.first_test + test for test in numbers.likely_goals()} if numbers else set()
    supplies = wanted & p.tests_on(p.fluents - positions) - p.tests_on(positions)
    rows = p.rows(stored, places, positions)
    rows += map(p.as_set, (marks, supplies, needed - p.facts))
    return {b"TOUR": pack_words(as_rows(rows))}
