"""The tables by which the core schedules a task's steps (docs/pack-format.md)."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from fractions import Fraction
from math import ceil, lcm

from caseplan.field.edits import encode
from caseplan.numbers.state import BIAS, ROUGH_TERM
from caseplan.schedule.capacity import LOANS
from caseplan.schedule.times import CLEAR, EXCLUSIVE, RAISE, READ
from caseplan.schedule.windows import AT_END, AT_START, CHANGES
from caseplan_host.errors import InputError
from caseplan_host.packs.movers import find_movers
from caseplan_host.packs.numbers import Numbers, as_stored
from caseplan_host.packs.pricing import Pricing, cost_of
from caseplan_host.task import Action, Atom, Comparison, Task, Use

_MOST_VARIABLES = 8192
_LEAST_EVENTS = 32
_SEPARATION = Fraction(1, 1000)  # between two moments, of which one depends on the other
_TURN: Atom = ("one step at a time",)

Rows = list[list[int]]


def schedule_tables(
    task: Task, numbers: Numbers | None, pricing: Pricing
) -> tuple[dict[bytes, Rows], dict[bytes, bytes]]:
    """The sections that are rows, and those that are text."""
    loans = _loans(task, numbers) if numbers and not task.sequential else {}
    uses = [_uses(task, action, loans) for action in task.actions]
    ways, writers = defaultdict(set), Counter[Atom]()
    for each in uses:
        writers.update({atom for atom, way, _ in each if way != READ})
        for atom, way, _ in each:
            ways[atom].add(way)
    # Variable 0 is for the facts that only events change.
    contested = (a for a in writers if len(ways[a]) + writers[a] > 2 or a[0] in task.timed)
    variables = {atom: number for number, atom in enumerate(sorted(contested), 1)}
    if len(variables) >= _MOST_VARIABLES:
        raise InputError(
            f"steps can overlap in {len(variables):,} facts and numbers, and the limit is"
            f" {_MOST_VARIABLES - 1:,}: use fewer objects, or train with --sequential"
        )

    def words(own: Sequence[Use]) -> list[int]:
        ends: dict[Atom, dict[int, bool]] = defaultdict(dict)
        for atom, way, when in sorted(use for use in own if use.atom in variables):
            ends[atom][way] = when != AT_START
        for atom, each in ends.items():
            together = len(each) == 3 or (len(each) == 2 and len(set(each.values())) == 1)
            if together and atom[0] not in task.timed:
                ends[atom] = {EXCLUSIVE: any(each.values())}
        return [8 * variables[a] + 2 * way + end for a in ends for way, end in ends[a].items()]

    tables = {
        b"USES": list(map(words, uses)),
        b"WIND": [_needs(task, *each, variables) for each in zip(task.actions, uses, strict=True)],
        b"LOAN": [
            [word for n, each in enumerate(loans.values()) if a in each for word in (n, *each[a])]
            for a in task.actions
        ],
        b"RANG": [_range(task, each, numbers, pricing) if numbers else [] for each in task.actions],
    }
    ticks, weight = pricing.ticks, task.time_weight
    rate = encode(*(weight * pricing.unit / ticks).as_integer_ratio())
    room = max(_LEAST_EVENTS, *(2 * len(sample.events) for sample in task.samples))
    lines = [
        (ceil(_SEPARATION * ticks), pricing.shift, rate, len(variables) + 1, len(loans)),
        (*ticks.as_integer_ratio(), *weight.as_integer_ratio()),
        (room, int(task.effects_wait)),
        _pace(task, pricing),
        _locks(task),
    ]
    texts = {b"SCHD": "\n".join(" ".join(map(str, line)) for line in lines).encode()}
    texts |= {b"TIMD": " ".join(sorted(task.timed)).encode()} if task.timed else {}
    needed = {b"USES", *[b"WIND"] * bool(task.timed)}
    return {tag: rows for tag, rows in tables.items() if any(rows) or tag in needed}, texts


def _uses(task: Task, action: Action, loans: dict[Atom, dict[Action, list[int]]]) -> list[Use]:
    # Borrowers only start in turn. A step that could be taken twice at once waits for itself.
    own = task.timelines[action.name].uses
    turns = [Use(_TURN, way, AT_END) for way in (RAISE, CLEAR)] * task.sequential
    if action.assignments and set(action.true).isdisjoint(action.delete):
        turns += [Use((*_TURN, *action.name), way, AT_END) for way in (RAISE, CLEAR)]
    turns += [Use(a, way, AT_START) for a in loans if action in loans[a] for way in (RAISE, CLEAR)]
    return [use for use in own if use.atom not in loans] + turns


def _locks(task: Task) -> list[int]:
    # The facts that a step takes at its start and gives back at its end.
    found = set()
    for timeline in task.timelines.values():
        taken = {use.atom for use in timeline.uses if (use.way, use.when) == (CLEAR, AT_START)}
        found |= {use.atom for use in timeline.uses if use.way == RAISE and use.atom in taken}
    return [number for number, fact in enumerate(task.facts) if fact in found]


def _needs(
    task: Task, action: Action, uses: Sequence[Use], variables: dict[Atom, int]
) -> list[int]:
    wanted = {task.facts[fact]: (fact, 1) for fact in action.true}
    wanted |= {task.facts[fact]: (fact, 0) for fact in action.false}
    row = []
    for atom, way, when in uses:
        if atom[0] in task.timed and (atom in wanted if way == READ else atom in task.facts):
            fact, value = wanted[atom] if way == READ else (task.facts.index(atom) | CHANGES, 0)
            row += [fact, 8 * variables.get(atom, 0) + 2 * when + value]
    return row


def _loans(task: Task, numbers: Numbers) -> dict[Atom, dict[Action, list[int]]]:
    # The numbers that actions only borrow, each up to the same limit: every borrower's test, and
    # what it takes in that test's units.
    users = defaultdict(list)
    for action in task.actions:
        for atom in {use.atom for use in task.timelines[action.name].uses}:
            users[atom].append(action)
    found = {}
    for fluent, atom in enumerate(task.fluents):
        loans = [_loan(task, numbers, action, fluent) for action in users[atom]]
        if loans and all(loans) and len({each[0] for each in loans if each}) == 1:
            found[atom] = {a: each[1] for a, each in zip(users[atom], loans, strict=True) if each}
    return found


def _loan(
    task: Task, numbers: Numbers, action: Action, fluent: int
) -> tuple[object, list[int]] | None:
    # The bound that holds while it runs, and its row.
    change = dict(task.timelines[action.name].loans).get(task.fluents[fluent])
    limits = [each for each in action.comparisons if fluent in dict(each.expression.terms)]
    if not (change and limits):
        return None

    def while_running(each: Comparison) -> tuple[object, Fraction, bool]:
        sum_, weight = each.expression, dict(each.expression.terms)[fluent]
        terms = tuple((f, w / abs(weight)) for f, w in sum_.terms)
        rest = (sum_.constant - weight * change) / abs(weight)
        return (terms, sum_.edits, each.relation == "="), rest, each.relation != ">"

    tightest = min(limits, key=lambda each: while_running(each)[1:])
    test, *others = numbers.needed([tightest])
    amount = -dict(numbers.tests[test].terms)[fluent] * change * numbers.scales.scales[fluent]
    moving = (
        task.fluents[f][0] in task.changed for f, _ in tightest.expression.terms if f != fluent
    )
    if others or any(moving) or len({while_running(each)[0] for each in limits}) > 1:
        return None
    if amount % 1 or not 0 < amount < BIAS // LOANS or numbers.tests[test].rest >= ROUGH_TERM:
        return None
    return while_running(tightest), [test, *as_stored(int(amount))]


def _range(task: Task, action: Action, numbers: Numbers, pricing: Pricing) -> list[int]:
    if not (span := task.ranges.get(action.name)) or not action.duration:
        return []
    gains = {
        fluent: rate * numbers.scales.scales[fluent] / pricing.ticks
        for atom, rate in span.rates
        if atom in task.fluents
        for fluent in [task.fluents.index(atom)]
    }
    quantum = lcm(*(gain.denominator for gain in gains.values()))
    least = max(ceil(span.least * pricing.ticks), ceil(_SEPARATION * pricing.ticks))
    length = action.duration
    if length.terms or length.edits or length.constant * pricing.ticks % 1:
        least += quantum + 1  # the longest is then known only so well
    if (
        not gains
        or quantum > 0xFFFF
        or max(least, *(abs(g * quantum) for g in gains.values())) >= BIAS
    ):
        return []
    saving = (span.price - task.time_weight) * quantum / pricing.ticks
    row = [quantum, *as_stored(least), pricing.place_of(saving)]
    return row + [
        word for f, gain in gains.items() for word in (f, *as_stored(int(gain * quantum)))
    ]


def _pace(task: Task, pricing: Pricing) -> tuple[int, int, int]:
    # How the cost of moves turns into ticks, and the share of it that is for time.
    moves = [task.actions[move] for mover in find_movers(task) for move in mover.moves]
    cost = sum(pricing.usual(cost_of(each)) for each in moves)
    time = sum(pricing.usual(each.duration) for each in moves if each.duration)
    ratio = (time * pricing.ticks or 1) / (cost * pricing.unit or 1)
    shift = next((n for n in range(-31, 96) if ratio * Fraction(2) ** (n + 1) > 1), 95)
    share = round(16 * time * task.time_weight / cost) if cost else 0
    return shift + 32, min(round(256 * ratio * Fraction(2) ** shift), 256), min(share, 15)
