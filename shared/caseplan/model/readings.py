"""Numbers in: the values that a state gives, and the bounds that a goal asks for.

An item is "battery >= 20", or (name, 73) or (name, ">=", 20), where the name may be an id.
Decimals are read digit by digit, since a board's floats have too few.
"""

from caseplan.compat import const
from caseplan.frame import Frame, Words, kernel
from caseplan.model.amounts import Amounts
from caseplan.model.names import Names, check_clock, find_lines, split
from caseplan.model.numbers import (
    BIAS,
    GAUGE,
    LESS,
    LIMIT,
    MORE,
    ROUNDED,
    SCALE,
    SIDE,
    UNSET,
    Numbers,
    begin_numbers,
    stored,
    value_of,
)
from caseplan.model.states import fill, include

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# A relation is the sides that it bounds, and perhaps this.
_STRICT = const(4)
_EQUAL = const(3)
_RELATIONS = {">=": MORE, "<=": LESS, "=": _EQUAL, ">": MORE | _STRICT, "<": LESS | _STRICT}
_IGNORED = const(-2)  # as a gauge
_MOST_DIGITS = const(200)
_RANGE = "a number would have left the range or the precision of this pack"
_ROUNDING = "a number was rounded to the safe side, so a plan with nothing to spare may exist"


class Readings(Frame):
    rounded: int  # whether a value of this problem, or of the pack, was
    n: Numbers
    asked: Words  # the goal's tests
    names: "Names"
    gauges: "Names"  # the same, but finds each gauge's first test
    sums: "list[str]"  # the spelling of the gauges that are no fluents
    ignored: "list[str]"  # functions that a state may mention to no effect
    constant: "list[str]"


def heed_readings(r: Readings, amounts: Amounts) -> None:
    """Have problems read with their numbers, and results told of them."""
    n, names = r.n, r.names
    names.take_numbers = lambda items, is_goal: _take(r, items, is_goal)
    names.settle_numbers = lambda: _settle(r)
    names.number_facts = lambda item, goal: _facts(r, item, goal)
    amounts.state = n.scratch
    amounts.value = lambda fluent: value_of(n, n.scratch, fluent)
    amounts.spoiler = lambda: _RANGE if n.spoiled else _ROUNDING if r.rounded else ""


def _take(r: Readings, items: "Any", is_goal: bool) -> "Any":
    # Read the items that are about numbers, and return the others.
    n = r.n
    if not is_goal:
        _clear(r)
    valued = isinstance(items, dict)
    others: Any = {} if valued else []
    for item in items:
        check_clock(r.names)
        parsed = _parse(r, item, items[item] if valued else True, valued)
        if not parsed:
            if valued:
                others[item] = items[item]
            else:
                others.append(item)
            continue
        gauge, relation, value = parsed
        if gauge == _IGNORED and not is_goal:
            continue
        if gauge < 0:
            _refuse(r, item, "ignored", 0)
        scale = stored(n.gauge, GAUGE * gauge + SCALE)
        if type(value) is int:
            value, rest = value * scale, 0
        else:
            value, rest = _ratio(r, item, value)
            value, rest = divmod(value * scale, rest)
        if is_goal:
            strict = relation >= _STRICT
            if relation & MORE:
                _bound(r, item, gauge, MORE, -value - (rest > 0 or strict))
            if relation & LESS:
                _bound(r, item, gauge, LESS, value - (strict and not rest))
            continue
        if relation != _EQUAL or gauge >= n.fluents:
            _refuse(r, item, "state", gauge)
        if rest:
            if not n.sides[gauge]:
                _refuse(r, item, "fine", gauge)
            value += n.sides[gauge] & LESS > 0
            n.sides[gauge] |= ROUNDED
        if not -BIAS < value < BIAS:
            _refuse(r, item, "range", gauge)
        if fault := _give(n, gauge, value):
            _refuse(r, item, "range" if fault == 1 else "twice", gauge)
    return others


def _parse(r: Readings, item: "Any", value: "Any", valued: bool) -> "tuple[int, int, Any] | None":
    # The gauge, the relation and the value, or None for an item that is about no number.
    name, relation = item, ""
    if type(item) is str:
        for relation in ("=", "<", ">", ""):
            if relation in item:
                break
        if relation:
            if value is not True:
                _refuse(r, item, "form", 0)
            name, relation, value = item.partition(relation)
            if name[-1:] in ("<", ">"):
                name, relation = name[:-1], name[-1] + relation
    elif isinstance(item, (tuple, list)) and len(item) > 1 and not valued:
        value = item[-1]
        if isinstance(item[-2], str) and item[-2] in _RELATIONS:
            name, relation = item[:-2], item[-2]
        elif not isinstance(value, str) or type(item[0]) is int:
            name, relation = item[:-1], "="
        if relation and len(name) == 1:
            name = name[0]
    if not (relation or (valued and type(value) is not bool)):
        return None
    gauge = _find(r, name)
    if gauge == -1:
        if not relation and value in (0, 1):
            return None
        _refuse(r, name, "name", 0)
    if relation and relation not in _RELATIONS:
        _refuse(r, item, "form", 0)
    return gauge, _RELATIONS[relation or "="], value


def _find(r: Readings, name: "Any") -> int:
    # The gauge of this name or id; or else _IGNORED, or -1.
    n, gauges = r.n, r.gauges
    if type(name) is int:
        test = name - r.names.salt - n.first_test
        return test >> 1 if 0 <= test < 2 * n.gauges and not test & 1 else -1
    text = name.strip().encode() if type(name) is str else b"\n"
    if find_lines(gauges, text, len(text), n.w.queue, n.w.queue) != 1:
        parts = split(r.names, name)
        name = " ".join(parts)
        text = name.encode()
        if find_lines(gauges, text, len(text), n.w.queue, n.w.queue) != 1:
            if name in r.sums:
                return n.fluents + r.sums.index(name)
            return _IGNORED if parts[0] in r.ignored else -1
    return gauges.found - n.first_test >> 1


def _ratio(r: Readings, item: "Any", value: "Any") -> "tuple[int, int]":
    # A float counts as the decimal that it prints as.
    text, _, under = str(value).strip().lower().partition("/")
    text, _, power = text.partition("e")
    whole, _, part = text.partition(".")
    try:
        places = len(part) - int(power or 0)
        under = int(under or 1)
        if under > 0 and abs(places) < _MOST_DIGITS and (not part or part.isdigit()):
            return int(whole + part) * 10 ** max(0, -places), under * 10 ** max(0, places)
    except ValueError:
        pass
    return _refuse(r, item, "form", 0)


def _bound(r: Readings, item: "Any", gauge: int, side: int, constant: int) -> None:
    n = r.n
    if gauge < n.fluents and not n.sides[gauge] & side:
        if n.sides[gauge] & ROUNDED:
            _refuse(r, item, "side", gauge)
        n.sides[gauge] = 0
    _ask(r, 2 * gauge + side - 1, max(-BIAS, min(constant, BIAS - 1)))


def _settle(r: Readings) -> None:
    fluent = _finish(r)
    if fluent >= 0:
        _refuse(r, None, "missing", fluent)


def _facts(r: Readings, item: "Any", goal: "Any") -> "list[int]":
    # The tests that an item of `goal` asks for; with no goal, the first of a gauge.
    valued = isinstance(goal, dict)
    parsed = (
        (_find(r, item), MORE, 0)
        if goal is None
        else _parse(r, item, goal[item] if valued else True, valued)
    )
    if not parsed or parsed[0] < 0:
        return []
    first = r.n.first_test + 2 * parsed[0]
    return [first + side - 1 for side in (MORE, LESS) if parsed[1] & side]


def _refuse(r: Readings, item: "Any", what: str, gauge: int) -> "Any":
    from caseplan.model.misreadings import explain_number

    explain_number(r.n, r.names, r.sums, r.constant, item, what, gauge)


@kernel
def _clear(r: Readings) -> None:
    n = r.n
    w = n.w
    n.spoiled = False
    fill(r.asked, 0, w.width)
    for fluent in range(n.fluents):
        w.initial[w.width + 2 * fluent + 1] = UNSET
        n.sides[fluent] = n.gauge[GAUGE * fluent + SIDE] & 7
    # A test that the goal does not ask for never holds.
    for test in range(2 * n.gauges):
        n.sums[n.sums[test]] = n.sums[n.sums[test] + 1] = 0


@kernel
def _give(n: Numbers, fluent: int, value: int) -> int:
    # 1 if the value is out of range, and 2 if the fluent has another.
    state = n.w.initial
    at = n.width + 2 * fluent
    limit = stored(n.gauge, GAUGE * fluent + LIMIT)
    if value > limit or value + limit < 0:
        return 1
    if state[at + 1] != UNSET and stored(state, at) != value:
        return 2
    state[at] = value + BIAS & 0xFFFF
    state[at + 1] = value + BIAS >> 16
    return 0


@kernel
def _ask(r: Readings, test: int, constant: int) -> None:
    # Of two bounds on one side, the tighter stands.
    sums = r.n.sums
    fact = r.n.first_test + test
    at = sums[test]
    if not r.asked[fact >> 4] >> (fact & 15) & 1 or constant < stored(sums, at):
        sums[at] = constant + BIAS & 0xFFFF
        sums[at + 1] = constant + BIAS >> 16
    include(r.asked, fact)


@kernel
def _finish(r: Readings) -> int:
    # Returns a fluent that has no value, or -1.
    n = r.n
    w = n.w
    r.rounded = False
    for fluent in range(n.fluents):
        if w.initial[w.width + 2 * fluent + 1] == UNSET:
            return fluent
        r.rounded |= n.sides[fluent] & ROUNDED
    for i in range(w.width):
        w.goal[i] = w.goal[i] | r.asked[i]
    begin_numbers(n)
    return -1
