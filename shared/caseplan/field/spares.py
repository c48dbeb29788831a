"""Spare objects, which take their names at run time (docs/robot.md).

The tables know a spare by a name of its own, such as "~item-1". Binding changes `Names.words`, so
steps go in and out under the new name, and facts are respelled before they are looked up.
"""

from caseplan.compat import const
from caseplan.frame import Frame
from caseplan.model.names import split
from caseplan.model.spelling import Names
from caseplan.model.states import include
from caseplan.numbers.state import BIAS, UNSET

TYPE_CHECKING = False
if TYPE_CHECKING:
    from array import array
    from collections.abc import Callable
    from typing import Any

# A row of the section SPAR.
WORD = const(0)  # its place among the names
ABSENT = const(1)  # 1 plus the fact that says that it is not there, if plans could use it anyway
FLUENTS = const(2)  # those that mention it

_SIGNS = "*=<>~:?;"


class Spares(Frame):
    names: "Names"
    table: "array[int]"
    own: "list[str]"  # each one's name in the tables


def heed_spares(s: Spares) -> "Callable[[Any, Any, Any], str]":
    """Returns a function that binds a name to a type, or with no type releases it."""
    s.names.respell = lambda text: _respell(s, text)
    s.names.fill_in = lambda: _fill_in(s)
    return lambda name, kind, end: _release(s, name, end) if end else _bind(s, name, kind)


def _word(s: Spares, spare: int) -> int:
    return s.table[s.table[spare] + WORD]


def _one(s: Spares, name: "Any") -> str:
    parts = split(s.names, name) if isinstance(name, str) else ()
    if len(parts) != 1 or not parts[0] or any(sign in parts[0] for sign in _SIGNS):
        raise ValueError("%r is not a name: write one word, without any of %s" % (name, _SIGNS))
    return parts[0]


def _bind(s: Spares, name: "Any", kind: "Any") -> str:
    words = s.names.words
    name, kind = _one(s, name), _one(s, kind)
    spares = [i for i in range(len(s.own)) if s.own[i][1:].rpartition("-")[0] == kind]
    if not spares:
        raise ValueError("this pack has no spare %s: train with --spare %s=N" % (kind, kind))
    if name in [words[_word(s, spare)] for spare in spares]:
        return name
    if name in words[s.names.w.sizes.first_object :]:
        raise ValueError("there is already an object named %r" % name)
    for spare in spares:
        if words[_word(s, spare)] == s.own[spare]:
            words[_word(s, spare)] = name
            return name
    raise ValueError(
        "all %d spares of type %s are bound: release one, or train with more" % (len(spares), kind)
    )


def _release(s: Spares, name: "Any", end: "Callable[[], None]") -> str:
    words, name = s.names.words, _one(s, name)
    for spare in range(len(s.own)):
        if words[_word(s, spare)] == name:
            end()
            words[_word(s, spare)] = s.own[spare]
            return name
    raise ValueError("%r is not bound" % name)


def _respell(s: Spares, text: bytes) -> bytes:
    words, table, own = s.names.words, s.table, s.own
    text = text.replace(b"\n", b" \n") + b" "
    for spare in range(len(own)):
        name = words[table[table[spare] + WORD]]
        if name != own[spare]:
            old = b" " + name.encode() + b" "
            while old in text:
                text = text.replace(old, b" " + own[spare].encode() + b" ")
    return text[:-1].replace(b" \n", b"\n")


def _fill_in(s: Spares) -> None:
    # A state says nothing of the spares that have no name.
    w, table = s.names.w, s.table
    for spare in range(len(s.own)):
        at = table[spare]
        if s.names.words[table[at + WORD]] != s.own[spare]:
            continue
        if fact := table[at + ABSENT]:
            fact -= 1
            include(w.initial, fact)
        for i in range(at + FLUENTS, table[spare + 1]):
            place = w.width + 2 * table[i]
            if w.initial[place + 1] == UNSET:
                w.initial[place] = 0
                w.initial[place + 1] = BIAS >> 16
