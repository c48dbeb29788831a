"""Changing the map: facts and numbers that no action changes, but `update()` may (docs/robot.md).

They are no part of a state. Each has *links* to the entries of the tables that are computed from
it, and an update computes those again. A fact's value is 0 or 1. A number's is a decimal,
in units of 1/`scale`: its digits, plus `PLACE` for each one after the point.
"""

from caseplan.compat import array, const, crc32
from caseplan.frame import Frame, Words, kernel
from caseplan.learn.learner import Learner
from caseplan.memory.admission import Keeper
from caseplan.model.actions import lift_bars
from caseplan.model.costs import MANTISSA, NEGATIVE, ONE
from caseplan.model.names import split
from caseplan.model.spelling import Names
from caseplan.model.workspace import AVOIDED, UNLIMITED, Workspace
from caseplan.numbers.amounts import add
from caseplan.numbers.state import BETWEEN, BIAS, ROUGH_TERM, STRICT, Numbers
from caseplan.parts import Assembly
from caseplan.saving import Saver

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import Any

    from caseplan.pack import Pack

# A link is a formula, the entry that it gives, and the editables that it weighs.
# A formula is one of these kinds, a divisor, a constant, and the weights.
GATE = const(0)  # shut if that is negative
COST = const(1)  # of an operator
TEST = const(2)  # the constant of a sum
RESULT = const(3)  # the same, for one that is assigned
RATE = const(4)  # the constant of a cost that depends on the state
ABOVE = const(8)  # added to GATE or TEST if zero fails too
WEIGHTS = const(3)

PLACE = 1 << 57
_MOST_PLACES = const(127)
_DEAREST = const(0x34000000)  # so that a plan's cost stays finite

SHUT = const(0x8000)  # in a gate's word, with its action


class Edits(Frame):
    gate_count: int
    scale: int
    predicates: int  # among `symbols`; the rest are functions
    stride: int  # in `keys`
    span: int  # in `values`: 4, or 2 in format 2, which holds only whole units
    unsaved: int
    w: Workspace
    gates: Words
    parts: Assembly
    pack: "Pack"
    names: Names
    symbols: "list[str]"
    keys: "bytes"  # for each editable: its symbol, 1 plus each object, and zeros
    values: "array[int]"
    links: "array[int]"  # editable: its links
    formulas: "list[list[int]]"
    pending: "dict[int, int] | None"  # an update that counts as made, and is yet to be carried out


def heed_edits(e: Edits) -> None:
    """Give the planner `update`, and have it save the edits."""
    a, w = e.parts, e.w
    amounts, ours = a.amounts, ((b"EVAL", e.values),)
    if a.save:
        learner: Learner = a.cycle.learner  # pyright: ignore[reportAssignmentType]
        learner.sections += ours
        write = _learning_writer(learner.keeper, a.save)
    else:
        write = _plain_writer(e.pack, ours + ((b"LRND", b""),))
    w.shut_gates = lambda: _settle(e)
    a.update = lambda changes, end: _update(e, changes, end)
    a.closed_by = lambda action: _closed_by(e, action)
    a.save = lambda: _save(e, write)
    if amounts:  # they name the editables after the fluents
        first = w.fluents
        of_fluent: Any = amounts.value
        amounts.value = lambda i: of_fluent(i) if i < first else _ratio(_value(e, i - first))


def _plain_writer(pack: "Pack", sections: "Any") -> "Callable[[bool], bool]":
    """For a planner that does not learn."""
    saver = Saver(pack)
    return lambda edited: edited and not saver.save(sections)


def _learning_writer(keeper: Keeper, save: "Callable[[], bool]") -> "Callable[[bool], bool]":
    """For one that does, so that cases and edits are written together."""

    def write(edited: bool) -> bool:
        keeper.changed |= edited
        return save()

    return write


def differences(e: Edits, values: "array[int]") -> "dict[int, int]":
    """The update that would make `values` the map."""
    own = e.values
    places = [] if values == own else [i for i in range(len(own)) if values[i] != own[i]]
    return {at // e.span: _value(e, at // e.span, values) for at in places}


def fault(e: Edits, index: int, changes: "dict[int, int]") -> str:
    """What is wrong with one of `changes`, given the others."""
    if not 0 <= changes[index] < (BIAS if e.span == 2 else PLACE * _MOST_PLACES):
        return _out_of_range(e)
    for kind, _, total, divisor in _entries(e, index, changes):
        if kind == COST and total < 0:
            return "would make a cost negative"
        if kind == RESULT and e.span == 2 and (total % divisor or abs(total // divisor) >= BIAS):
            return "is too large or too fine for this pack; train it again"
    return ""


def encode(total: int, divisor: int) -> int:
    """The nearest cost to a ratio that is not negative, as costs.py has them. Only 0 is free."""
    value = (2 * total + divisor) // (2 * divisor) or min(total, 1)
    exponent = 0
    while value >> exponent >= 2 * ONE:
        exponent += 1
    return min((exponent << MANTISSA) + ((2 * value >> exponent) + 1 >> 1), _DEAREST)


def as_decimal(total: int, under: int) -> int:
    """A ratio as `values` hold it, or -1 if they cannot."""
    places = 0
    while total % under and places < _MOST_PLACES:
        total *= 10
        places += 1
    digits = -1 if total % under else total // under
    return digits + places * PLACE if 0 <= digits < PLACE - BIAS else -1


def _out_of_range(e: Edits) -> str:
    if e.span == 2:
        return "must be from 0 to %d in steps of 1/%d" % ((BIAS - 1) // e.scale, e.scale)
    return "must be a decimal of up to 17 digits, and not negative"


def _update(e: Edits, changes: "Any", end: "Callable[[], None]") -> "dict[str, Any] | None":
    _settle(e)
    undone = None
    if changes is None:
        found = differences(e, e.pack.read_words(b"EDEF"))
        undone = {_name(e, index): _spelled(e, index) for index in found}
    elif isinstance(changes, dict):
        found = dict(_read(e, name, changes[name]) for name in changes)
    else:
        raise ValueError("an update is a dict, such as {'edge a b': False, 'dist a c': 7}")
    for index in found:
        if cause := fault(e, index, found):
            raise ValueError("the value of %r %s" % (_name(e, index), cause))
    end()
    if any(found[index] != _value(e, index) for index in found):
        e.parts.strategy.rival = UNLIMITED  # training has not seen the cases on this map
        e.unsaved = True
        e.w.barred = 3
        e.pending = found
        lift_bars(e.w, AVOIDED)
    return undone


def _read(e: Edits, name: "Any", value: "Any") -> "tuple[int, int]":
    names = e.names
    first = e.w.sizes.first_object
    parts = split(names, name)
    if parts[0] not in e.symbols:
        raise ValueError("%r is not editable: train with --editable %s" % (name, parts[0]))
    symbol = e.symbols.index(parts[0])
    at = -1
    try:
        key = [symbol] + [names.words.index(part, first) - first + 1 for part in parts[1:]]
    except ValueError:
        key = [0] * (e.stride + 1)
    key = bytes(array(_code(e), key))
    if len(key) <= e.stride:
        key += bytes(e.stride - len(key))
        while (at := e.keys.find(key, at + 1)) > 0 and at % e.stride:
            pass
    if at < 0:
        raise ValueError("%r is in none of the samples: add it to one, and train again" % (name,))
    if (type(value) is bool) != (symbol < e.predicates):
        kind = "True or False" if symbol < e.predicates else "a number"
        raise ValueError("the value of %r must be %s" % (name, kind))
    if type(value) is bool:
        return at // e.stride, int(value)
    exact = (value, 1)
    if type(value) is not int:
        from caseplan.numbers.decimals import ratio

        exact = ratio(value) or (-1, 1)
    return at // e.stride, as_decimal(exact[0] * e.scale, exact[1])


def _code(e: Edits) -> str:
    return "BH"[e.w.sizes.objects > 255]


def _value(e: Edits, index: int, values: "array[int] | None" = None) -> int:
    value = 0
    for i in range(e.span):
        value = value << 16 | (values or e.values)[e.span * (index + 1) - 1 - i]
    return value - BIAS


def _ratio(value: int) -> "tuple[int, int]":
    return (value, 1) if value < BIAS else (value % PLACE, 10 ** (value // PLACE))


def _key(e: Edits, index: int) -> "array[int]":
    return array(_code(e), e.keys[index * e.stride : (index + 1) * e.stride])


def _name(e: Edits, index: int) -> str:
    key, first = _key(e, index), e.w.sizes.first_object - 1
    return " ".join([e.symbols[key[0]]] + [e.names.words[first + i] for i in key[1:] if i])


def _spelled(e: Edits, index: int) -> "bool | int | str":
    value = _value(e, index)
    if _key(e, index)[0] < e.predicates:
        return bool(value)
    value, under = _ratio(value)
    under *= e.scale
    return "%d/%d" % (value, under) if value % under else value // under


def _entries(e: Edits, index: int, changes: "Any") -> "Iterator[tuple[int, int, int, int]]":
    # For each link of an editable: the kind, the entry, and its value as a fraction.
    links = e.links
    at = links[index]
    while at < links[index + 1]:
        formula = e.formulas[links[at]]
        entry, total, under = links[at + 1], formula[2], 1
        at += 2
        for i in range(WEIGHTS, len(formula)):
            other = links[at]
            value, divisor = _ratio(changes[other] if other in changes else _value(e, other))
            total, under = add(total, under, formula[i] * value, divisor)
            at += 1
        yield formula[0], entry, total, formula[1] * under


def _shuts(kind: int, total: int) -> bool:
    return total < (kind >= ABOVE) and kind & ~ABOVE == GATE


def _settle(e: Edits) -> None:
    # Carry out the pending update, which can be done twice, and bar the actions behind shut gates.
    w = e.w
    n: Numbers = w.model  # pyright: ignore[reportAssignmentType]
    pending: Any = e.pending or ()
    for index in pending:
        _store(e.values, e.span * index, pending[index] + BIAS, e.span)
        for kind, entry, total, divisor in _entries(e, index, pending):
            if kind & ~ABOVE == GATE:
                e.gates[entry] = e.gates[entry] & ~SHUT | SHUT * _shuts(kind, total)
            elif kind == COST and w.wide:
                _store(w.costs, 2 * entry, encode(total, divisor), 2)
            elif kind == COST:
                w.costs[entry] = min(-(-total // divisor), 0xFFFF)
            elif kind == RATE:
                _store(n.rates, n.rates[entry], encode(abs(total), divisor), 2)
                n.rates[n.rates[entry] + 1] |= NEGATIVE * (total < 0)
            else:
                constant, rest = split_constant(kind, total, divisor)
                _store(n.sums, n.sums[entry], constant + BIAS, 2)
                if e.span > 2:
                    n.rests[entry] = n.rests[entry] & -ROUGH_TERM | rest
    if e.pending is not None and (recall := e.parts.cycle.finder.recall):
        recall.jobs.surroundings = crc32(e.values) & 0xFFFFFF
    e.pending = None
    _bar(e)


def split_constant(kind: int, total: int, divisor: int) -> "tuple[int, int]":
    """A ratio as the constant of a sum, and its word in `rests`: see numbers.py."""
    whole, part = divmod(total, divisor)
    rest = BETWEEN if part else STRICT * (kind >= ABOVE)
    whole -= rest == STRICT
    constant = max(-BIAS, min(whole, BIAS - 1))  # no sum of terms is as large
    return constant, STRICT if kind == RESULT and constant != whole else rest


def _store(table: "array[int]", at: int, value: int, count: int) -> None:
    for i in range(count):
        table[at + i] = value >> 16 * i & 0xFFFF


def _save(e: Edits, write: "Callable[[bool], bool]") -> bool:
    if e.pending:
        _settle(e)
    written = write(bool(e.unsaved))
    e.unsaved = False
    return written


def _closed_by(e: Edits, action: int) -> str:
    for index in range(len(e.values) // e.span):
        for kind, entry, total, _ in _entries(e, index, ()):
            if _shuts(kind, total) and e.gates[entry] & ~SHUT == action:
                value, name = _spelled(e, index), _name(e, index)
                return "not " * value + name if type(value) is bool else "another " + name
    return "leave to be taken"


@kernel
def _bar(e: Edits) -> None:
    w = e.w
    gates = e.gates
    for i in range(e.gate_count):
        if gates[i] & SHUT:
            action = gates[i] - SHUT
            w.needs[action] = AVOIDED
            if w.operators != w.actions:
                for rule in range(w.rules[action], w.rules[action + 1]):
                    w.needs[rule] = AVOIDED
