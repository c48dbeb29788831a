"""Changing the map: facts and numbers that no action changes, but `update()` may (docs/field.md).

They are no part of a state. Each has *links* to the entries of the tables that are computed from
it, and an update computes those again. A fact's value is 0 or 1, and a number's is in 1/`scale`.
"""

from array import array

from caseplan.compat import const
from caseplan.frame import Frame, Words, kernel
from caseplan.memory.admission import Keeper
from caseplan.model.actions import lift_bars
from caseplan.model.amounts import Amounts
from caseplan.model.names import Names, split
from caseplan.model.numbers import BIAS, stored
from caseplan.model.workspace import AVOIDED, UNLIMITED, Workspace
from caseplan.parts import Assembly

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import Any

    from caseplan.pack import Pack

# A link is a formula, the entry that it gives, and the editables that it weighs.
# A formula is one of these kinds, a divisor, a constant, and the weights.
GATE = const(0)  # shut if that is negative
COST = const(1)  # of an operator, rounded up
TEST = const(2)  # the constant of a sum, rounded down
RESULT = const(3)  # the same, but it must be exact
WEIGHTS = const(3)

SHUT = const(0x8000)  # in a gate's word, with its action


class Edits(Frame):
    gate_count: int
    scale: int
    predicates: int  # among `symbols`; the rest are functions
    stride: int  # in `keys`
    unsaved: int
    w: Workspace
    gates: Words
    parts: Assembly
    pack: "Pack"
    names: Names
    sums: "array[int]"
    symbols: "list[str]"
    keys: "bytes"  # for each editable: its symbol, 1 plus each object, and zeros
    values: "array[int]"  # two words each
    links: "array[int]"  # editable: its links
    formulas: "list[list[int]]"
    pending: "dict[int, int] | None"  # an update that counts as made, and is yet to be carried out


def heed_edits(
    e: Edits, amounts: "Amounts | None", write: "Callable[[bool], bool]", saved: "dict[int, int]"
) -> None:
    """Give the planner `update`. `write` saves the pack, and is told whether there are edits."""
    a, w = e.parts, e.w
    e.pending = saved
    w.shut_gates = lambda: _settle(e)
    a.update = lambda changes, end: _update(e, changes, end)
    a.closed_by = lambda action: _closed_by(e, action)
    a.save = lambda: _save(e, write)
    if amounts:  # they name the editables after the fluents
        fluents = w.size - w.width >> 1
        of_fluent: Any = amounts.value
        amounts.value = lambda i: of_fluent(i) if i < fluents else _value(e, i - fluents)


def plain_writer(pack: "Pack", sections: "Any") -> "Callable[[bool], bool]":
    """For a planner that does not learn."""
    from caseplan.saving import Saver

    saver = Saver(pack)
    return lambda edited: edited and not saver.save(sections)


def learning_writer(keeper: Keeper, save: "Callable[[], bool]") -> "Callable[[bool], bool]":
    """For one that does, so that cases and edits are written together."""

    def write(edited: bool) -> bool:
        keeper.changed |= edited
        return save()

    return write


def differences(e: Edits, values: "array[int]") -> "dict[int, int]":
    """The update that would make `values` the map."""
    own = e.values
    places = [] if values == own else [i & ~1 for i in range(len(own)) if values[i] != own[i]]
    return {at >> 1: stored(values, at) for at in places}


def fault(e: Edits, index: int, changes: "dict[int, int]") -> str:
    """What is wrong with one of `changes`, given the others."""
    if not 0 <= changes[index] < BIAS:
        return "must be from 0 to %d" % ((BIAS - 1) // e.scale)
    for kind, _, total, divisor in _entries(e, index, changes):
        if kind == COST and total < 0:
            return "would make a cost negative"
        if kind == RESULT and (total % divisor or abs(total // divisor) >= BIAS):
            return "is too large or too fine for the number that actions change by it"
    return ""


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
    if type(value) in (bool, int):
        return at // e.stride, int(value) * (1 if symbol < e.predicates else e.scale)
    from caseplan.model.decimals import ratio

    exact = ratio(value)
    if not exact or exact[0] * e.scale % exact[1]:
        raise ValueError("the value of %r must be a number in steps of 1/%d" % (name, e.scale))
    return at // e.stride, exact[0] * e.scale // exact[1]


def _code(e: Edits) -> str:
    return "BH"[e.w.sizes.objects > 255]


def _value(e: Edits, index: int) -> int:
    return stored(e.values, 2 * index)


def _key(e: Edits, index: int) -> "array[int]":
    return array(_code(e), e.keys[index * e.stride : (index + 1) * e.stride])


def _name(e: Edits, index: int) -> str:
    key, first = _key(e, index), e.w.sizes.first_object - 1
    return " ".join([e.symbols[key[0]]] + [e.names.words[first + i] for i in key[1:] if i])


def _spelled(e: Edits, index: int) -> "bool | int | str":
    value = _value(e, index)
    if _key(e, index)[0] < e.predicates:
        return bool(value)
    return "%d/%d" % (value, e.scale) if value % e.scale else value // e.scale


def _entries(e: Edits, index: int, changes: "Any") -> "Iterator[tuple[int, int, int, int]]":
    # For each link of an editable: the kind, the entry, and its value as a fraction.
    links = e.links
    at = links[index]
    while at < links[index + 1]:
        formula = e.formulas[links[at]]
        entry, total = links[at + 1], formula[2]
        at += 2
        for i in range(WEIGHTS, len(formula)):
            other = links[at]
            total += formula[i] * (changes[other] if other in changes else _value(e, other))
            at += 1
        yield formula[0], entry, total, formula[1]


def _settle(e: Edits) -> None:
    # Carry out the pending update, which can be done twice, and bar the actions behind shut gates.
    pending: Any = e.pending or ()
    for index in pending:
        _store(e.values, 2 * index, pending[index])
        for kind, entry, total, divisor in _entries(e, index, pending):
            if kind == GATE:
                e.gates[entry] = e.gates[entry] & ~SHUT | SHUT * (total < 0)
            elif kind == COST:
                e.w.costs[entry] = min(-(-total // divisor), 0xFFFF)
            else:
                _store(e.sums, e.sums[entry], max(-BIAS, min(total // divisor, BIAS - 1)))
    e.pending = None
    _bar(e)


def _store(table: "array[int]", at: int, value: int) -> None:
    table[at] = value + BIAS & 0xFFFF
    table[at + 1] = value + BIAS >> 16


def _save(e: Edits, write: "Callable[[bool], bool]") -> bool:
    if e.pending:
        _settle(e)
    written = write(bool(e.unsaved))
    e.unsaved = False
    return written


def _closed_by(e: Edits, action: int) -> str:
    for index in range(len(e.values) >> 1):
        for kind, entry, total, _ in _entries(e, index, ()):
            if kind == GATE and total < 0 and e.gates[entry] & ~SHUT == action:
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
