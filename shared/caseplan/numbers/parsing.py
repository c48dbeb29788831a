"""Numbers in: the values that a state gives, and the bounds that a goal asks for.

An item is "battery >= 20", or (name, 73) or (name, ">=", 20), where the name may be an id.
Decimals are read digit by digit, since a board's floats have too few.
"""

from caseplan.compat import const
from caseplan.frame import Bytes, Frame, Words, kernel
from caseplan.model.names import check_clock, find_lines, look_up, split
from caseplan.model.spelling import Names
from caseplan.model.states import fill, holds, include
from caseplan.numbers.amounts import Amounts
from caseplan.numbers.decimals import ratio
from caseplan.numbers.state import (
    BETWEEN,
    BIAS,
    GAUGE,
    LESS,
    LIMIT,
    MORE,
    ROUGH_TERM,
    ROUNDED,
    SCALE,
    SIDE,
    UNSET,
    Numbers,
    begin_numbers,
    bound_of,
    divisor_of,
    set_bound,
    stored,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# A relation is the sides that it bounds, and perhaps this.
_STRICT = const(4)
_EQUAL = const(3)
_RELATIONS = {">=": MORE, "<=": LESS, "=": _EQUAL, ">": MORE | _STRICT, "<": LESS | _STRICT}
_IGNORED = const(-2)  # as a gauge
_FAULTS = ("side", "state", "range", "twice")  # see misreadings.py

# What a kernel makes of an item.
_NO_NUMBER = const(0)
_TAKEN = const(1)
_DECLINED = const(2)

_MISPRINT = const(8)  # characters
_MINUS = const(45)  # in ASCII
_POINT = const(46)
_ZERO = const(48)
_BELOW = const(60)
_EQUALS = const(61)
_ABOVE = const(62)

_RANGE = "a number would have left the range or the precision of this pack"
_ROUNDING = "a number was rounded, so a plan with nothing to spare may exist"


class Readings(Frame):
    is_goal: int  # what is being read
    n: Numbers
    asked: Words  # the goal's tests
    names: "Names"
    amounts: "Amounts"
    gauges: Names  # the same, but finds each gauge's first test
    sums: "list[str]"  # the spelling of the gauges that are no fluents
    ignored: "list[str]"  # functions that a state may mention to no effect
    constant: "list[str]"


def heed_readings(r: Readings, amounts: Amounts) -> None:
    """Have problems read with their numbers, and results told of them."""
    n, names = r.n, r.names
    names.take_numbers = lambda items, is_goal: _take(r, items, is_goal)
    names.settle_numbers = lambda: _settle(r)
    names.number_facts = lambda item, goal: _facts(r, item, goal)
    r.amounts = amounts
    amounts.spoiler = lambda: _RANGE if n.spoiled else _ROUNDING if n.rounded else ""


def _take(r: Readings, items: "Any", is_goal: bool) -> "Any":
    # Read the items that are about numbers, and return the others.
    if not is_goal:
        _clear(r)
        r.amounts.given.clear()
    r.is_goal = is_goal
    valued = isinstance(items, dict)
    timed = r.names.timeout_ms is not None
    others: Any = {} if valued else []
    for item in items:
        if timed:
            check_clock(r.names)
        # The usual forms are read by kernels. What they decline is read exactly, or refused.
        if type(item) is str and not valued:
            text: Any = item.encode()
            taken = _read_text(r, text, len(text), -1)
            if not taken or (taken == _DECLINED and not _read_exactly(r, item, items, False)):
                others.append(item)
            continue
        name, value = item, items[item] if valued else True
        if type(item) is tuple and len(item) == 2 and type(item[0]) is int and not valued:
            name, value = item
        taken = _DECLINED
        if type(value) is float:  # many digits may be those of a misprint: see decimals.py
            value = str(value)
            value = len(value) < _MISPRINT and value
        elif type(value) is str:
            value = False
        if type(name) is str:
            if value is True or type(value) is int or type(value) is str:
                text = (name if value is True else "%s = %s" % (name, value)).encode()
                taken = _read_text(r, text, len(text), -1)
        elif type(name) is int and not name >> 30:
            if value is True:
                taken = _NO_NUMBER if name is item else _DECLINED
            elif type(value) is int and -BIAS < value < BIAS:
                taken = _read_whole(r, name, value)
            elif type(value) is str:
                text = ("=" + value).encode()
                taken = _read_text(r, text, len(text), name)
        if taken == _TAKEN or (taken == _DECLINED and _read_exactly(r, item, items, valued)):
            continue
        if valued:
            others[item] = items[item]
        else:
            others.append(item)
    return others


def _read_exactly(r: Readings, item: "Any", items: "Any", valued: bool) -> bool:
    # False if the item is about no number.
    n = r.n
    parsed = _parse(r, item, items[item] if valued else True, valued)
    if not parsed:
        return False
    gauge, relation, value = parsed
    value, under = _ratio(r, item, value)
    if gauge == _IGNORED:
        return _refuse(r, item, "ignored", 0) if r.is_goal else True
    value *= stored(n.gauge, GAUGE * gauge + SCALE)
    whole, rest = divmod(value, under)
    if fault := _enter(r, gauge, relation, max(-BIAS, min(whole, BIAS)), rest > 0):
        _refuse(r, item, _FAULTS[fault - 1], gauge)
    if rest and not r.is_goal:
        r.amounts.given[gauge] = value, under
    return True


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
        return -1 if name >> 30 else _gauge_of(r, name)
    parts = split(r.names, name)
    name = " ".join(parts)
    gauges.respell = r.names.respell
    if look_up(gauges, name.encode(), n.w.queue, n.w.queue) == 1:
        return gauges.found - n.first_test >> 1
    if name in r.sums:
        return n.fluents + r.sums.index(name)
    return _IGNORED if parts[0] in r.ignored else -1


def _ratio(r: Readings, item: "Any", value: "Any") -> "tuple[int, int]":
    return (value, 1) if type(value) is int else ratio(value) or _refuse(r, item, "form", 0)


def _settle(r: Readings) -> None:
    fluent = _finish(r)
    if fluent >= 0:
        _refuse(r, None, "missing", fluent)
    if r.n.reprice:
        r.n.reprice(r.n)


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
    from caseplan.numbers.errors import explain_number

    explain_number(r.n, r.names, r.sums, r.constant, item, what, gauge)


@kernel
def _clear(r: Readings) -> None:
    n = r.n
    w = n.w
    n.spoiled = n.rounded = False
    fill(r.asked, 0, w.width)
    for fluent in range(n.fluents):
        w.initial[w.width + 2 * fluent + 1] = UNSET
        w.initial[n.slacks + fluent] = 0
        n.sides[fluent] = n.gauge[GAUGE * fluent + SIDE] & 7
    # A test that the goal does not ask for never holds.
    for test in range(2 * n.gauges):
        set_bound(n, test, -2 * BIAS)


@kernel
def _read_text(r: Readings, text: Bytes, size: int, known: int) -> int:
    # Reads "name = -1.5". If the name is left out, its id is `known`.
    n = r.n
    at = 0
    while at < size and not (text[at] >= _BELOW and text[at] <= _ABOVE):
        at += 1
    if at == size:
        return _NO_NUMBER
    gauge = _gauge_of(r, known)
    if known < 0:
        end = at - 1 if at and text[at - 1] == 32 else at
        if find_lines(r.gauges, text, end, n.w.queue, n.w.queue) == 1:
            gauge = r.gauges.found - n.first_test >> 1
    if gauge < 0:
        return _DECLINED
    relation = _EQUAL
    if text[at] != _EQUALS:
        relation = (LESS if text[at] == _BELOW else MORE) | _STRICT
        if at + 1 < size and text[at + 1] == _EQUALS:
            relation ^= _STRICT
            at += 1
    at += 2 if at + 1 < size and text[at + 1] == 32 else 1
    sign = -1 if at < size and text[at] == _MINUS else 1
    at += sign < 0
    first = at
    scale = step = stored(n.gauge, GAUGE * gauge + SCALE)
    value = point = 0
    while at < size:
        digit = text[at] - _ZERO
        if text[at] == _POINT and at != first and not point:
            point = True
        elif digit < 0 or digit > 9 or scale > BIAS // 20:
            return _DECLINED
        elif not point:
            if value > BIAS // 20:
                return _DECLINED
            value = 10 * value + digit * scale
        elif step % 10:
            return _DECLINED
        else:
            step //= 10
            value += digit * step
        at += 1
    if at == first or value >= BIAS or _enter(r, gauge, relation, sign * value, False):
        return _DECLINED
    return _TAKEN


@kernel
def _read_whole(r: Readings, name: int, value: int) -> int:
    gauge = _gauge_of(r, name)
    if gauge < 0:
        return _DECLINED
    scale = stored(r.n.gauge, GAUGE * gauge + SCALE)
    if (value if value > 0 else 0 - value) > BIAS // scale:
        return _DECLINED
    return _DECLINED if _enter(r, gauge, _EQUAL, value * scale, False) else _TAKEN


@kernel
def _gauge_of(r: Readings, name: int) -> int:
    # That has this id, or -1.
    test = name - r.gauges.salt - r.n.first_test
    return test >> 1 if test >= 0 and test < 2 * r.n.gauges and not test & 1 else -1


@kernel
def _enter(r: Readings, gauge: int, relation: int, value: int, more: int) -> int:
    # Note a value or a bound, which is a little `more` than `value`. Returns 1 + its fault, or 0.
    n = r.n
    side = n.sides[gauge] if gauge < n.fluents else 0
    if r.is_goal:
        if relation & ~side & _EQUAL:
            if side & ROUNDED:
                return 1
            if side:
                n.sides[gauge] = 0
        strict = relation >= _STRICT
        if relation & MORE:
            _ask(r, 2 * gauge, 0 - value - (more | strict), strict > more)
        if relation & LESS:
            _ask(r, 2 * gauge + 1, value - (strict > more), strict > more)
        return 0
    if relation != _EQUAL or gauge >= n.fluents:
        return 2
    limit = stored(n.gauge, GAUGE * gauge + LIMIT)
    if value + more > limit or value + limit < 0:
        return 3
    state = n.w.initial
    at = n.width + 2 * gauge
    if state[at + 1] != UNSET and (stored(state, at) != value or state[n.slacks + gauge] != more):
        return 4
    state[n.slacks + gauge] = more
    state[at] = value + BIAS & 0xFFFF
    state[at + 1] = value + BIAS >> 16
    return 0


@kernel
def _ask(r: Readings, test: int, constant: int, strict: int) -> None:
    # No sum is as large as BIAS, so any larger constant means the same. The tighter bound stands.
    fact = r.n.first_test + test
    constant = BIAS - 1 if constant >= BIAS else constant if constant + BIAS > 0 else 0 - BIAS
    if not holds(r.asked, fact) or 2 * constant + strict < bound_of(r.n, test):
        set_bound(r.n, test, 2 * constant + strict)
    include(r.asked, fact)


@kernel
def _finish(r: Readings) -> int:
    # Returns a fluent that has no value, or -1.
    n = r.n
    w = n.w
    for fluent in range(n.fluents):
        if w.initial[w.width + 2 * fluent + 1] == UNSET:
            return fluent
        n.rounded |= w.initial[n.slacks + fluent] | n.sides[fluent] & ROUNDED
    n.inexact = False
    for row in range(n.rows):
        rest = n.rests[row]
        n.rounded |= rest >= ROUGH_TERM or (row >= n.tests and rest & BETWEEN)
        n.inexact |= row >= n.tests and divisor_of(n, row) != 1
    n.inexact |= n.rounded != 0
    w.size = n.slacks + n.inexact * n.fluents
    for i in range(w.width):
        w.goal[i] = w.goal[i] | r.asked[i]
    begin_numbers(n)
    return -1
