"""Noting what happens while a problem is solved, to learn from it afterwards."""

from caseplan.cases.layout import Cases
from caseplan.compat import array, const, room, words
from caseplan.frame import Frame, Ints, Words
from caseplan.learn.probes import Probes, wants_probe
from caseplan.learn.retention import CAREFUL, REFILLED, SOLVED
from caseplan.memory.admission import count_lookup, overlooked
from caseplan.memory.record import SAVING
from caseplan.model.events import (
    BEATEN,
    CLOSED,
    GUARDED,
    LOOKED_UP,
    OPENED,
    PLANNED,
    REUSED,
    REWOUND,
    SEARCHED,
    STARTED,
)
from caseplan.model.states import copy
from caseplan.search.relaxed import Relaxed

# An episode is a stretch of the first plan.
KIND = const(0)  # one of the next two, or a source as in retention.py
FIRST = const(1)
LAST = const(2)
FACT = const(3)
WORTH = const(4)  # the saving; of a suspect, the case's record
EPISODE = const(5)

LOOKUP = const(0)  # to add to the probes
MISS = const(1)  # a problem that needed search, to add likewise

_MOST_EPISODES = const(40)  # of one problem; later ones are not learned from
_MOST_SUSPECTS = const(8)
_MOST_COMPOSED = const(8)  # steps; a longer plan made from other cases is made again next time


class Episodes(Frame):
    noted: int  # words of `notes`
    suspected: int  # and of `suspects`
    planned: int  # whether there is a first plan, and it is yet to be learned from
    listening: int  # until there is one
    avoiding: int  # whether the caller has barred steps, so that the plan is no model
    beaten: int  # whether search has done better than the cases
    saved: int  # search work that the stretch so far stands for, in sixteens
    retrieved: int  # whether the open script is an abstract case's
    probes: Probes
    relaxed: Relaxed
    notes: Words
    suspects: Ints  # episodes for the cases that were reused, in case the plan is beaten
    trace: Words  # the first plan, before it was polished
    cases: Cases


def load_episodes(probes: Probes, cases: Cases, relaxed: Relaxed) -> Episodes:
    e = Episodes()
    e.probes = probes
    e.relaxed = relaxed
    e.notes = words(EPISODE * _MOST_EPISODES)
    e.suspects = array("i", range(EPISODE * _MOST_SUSPECTS))
    e.trace = room(relaxed.w.most_steps)
    e.cases = cases
    return e


def hear(e: Episodes, event: int, a: int, b: int) -> None:
    """The observer."""
    w = e.relaxed.w
    if event == STARTED:
        e.planned = e.noted = e.suspected = e.saved = e.beaten = e.retrieved = 0
        e.avoiding = w.barred & 2
        e.listening = True
    elif event == BEATEN:
        e.beaten = True
    elif not e.listening:
        return
    elif event == LOOKED_UP:
        _looked_up(e, a, b)
    elif event == REUSED:
        if e.suspected < len(e.suspects):
            e.suspected = _write(e, e.suspects, e.suspected, 0, a, b, e.cases.record)
    elif event == OPENED:
        e.retrieved, e.saved = a, 0
    elif event == CLOSED:
        if e.retrieved or w.length - a <= _MOST_COMPOSED:
            note(e, REFILLED if e.retrieved else SOLVED, a, b, e.saved)
    elif event == SEARCHED or event == GUARDED:
        saving = e.relaxed.work >> 4
        e.saved += saving
        note(e, MISS, a, b, 0)
        note(e, SOLVED if event == SEARCHED else CAREFUL, a, b, saving)
    elif event == REWOUND:
        while e.noted and e.notes[e.noted - EPISODE + LAST] > w.length:
            e.noted -= EPISODE
        while e.suspected and e.suspects[e.suspected - EPISODE + LAST] > w.length:
            e.suspected -= EPISODE
    elif event == PLANNED:
        copy(e.trace, w.plan, w.length)
        e.listening, e.planned = False, True


def note(e: Episodes, kind: int, first: int, fact: int, saving: int) -> None:
    """Add an episode that ends here, if there is room."""
    if e.noted < len(e.notes) and not (e.avoiding and kind > MISS):
        e.noted = _write(e, e.notes, e.noted, kind, first, fact, min(saving, 0xFFFF))


def _write(e: Episodes, into: Words, at: int, kind: int, first: int, fact: int, worth: int) -> int:
    into[at + KIND], into[at + FIRST], into[at + LAST] = kind, first, e.relaxed.w.length
    into[at + FACT], into[at + WORTH] = fact, worth
    return at + EPISODE


def _looked_up(e: Episodes, record: int, fact: int) -> None:
    probes, w = e.probes, e.relaxed.w
    data = probes.store.data
    count_lookup(probes.keeper, record)
    if wants_probe(probes) or (record >= 0 and overlooked(probes.keeper, record)):
        note(e, LOOKUP, w.length, fact, 0)
    if record >= 0:
        e.saved += data[record + SAVING]
