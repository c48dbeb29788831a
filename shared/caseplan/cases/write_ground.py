"""Writing a plan for one goal down with the names of its objects."""

from caseplan.cases.abstraction import find_levels
from caseplan.cases.layout import GOAL_ATOMS, GOAL_STEPS, GROUND, Cases
from caseplan.cases.writing import Writer, load_writer, seal
from caseplan.compat import words
from caseplan.frame import Words
from caseplan.model.actions import regress, run
from caseplan.model.routines import FOUND, FULL, launch
from caseplan.model.states import copy, exclude, holds, include, missing

TYPE_CHECKING = False
if TYPE_CHECKING:
    from caseplan.model.routines import Routine
    from caseplan.pack import Pack


class GroundWriter(Writer):
    wi: Words
    extra: Words


def load_ground_writer(cases: Cases, pack: "Pack") -> GroundWriter:
    wr = GroundWriter()
    load_writer(wr, cases)
    wr.longest = cases.store.max_case + 2 * (GOAL_ATOMS + GOAL_STEPS)
    wr.wi = words(cases.w.width)
    wr.extra = words(cases.w.width)
    launch(wr, cases.w, _write)
    return wr


def _write(wr: GroundWriter) -> "Routine":
    w, wi = wr.w, wr.wi
    while True:
        draft = wr.draft
        copy(wi, wr.aim, w.width)
        step = w.length
        while step > wr.first:
            step -= 1
            if w.rules:
                _regress_rules(wr, step)
            regress(w, wi, w.plan[step])
            for i in range(w.width if w.rules else 0):
                wi[i] |= wr.extra[i]
            w.fuel -= 200
            yield
        # Retrieval tests what the steps ask of the numbers by running them.
        for fact in range(w.sizes.positives + w.sizes.negations, w.facts):
            exclude(wi, fact)

        if missing(wi, w.nothing, w.width) >= GOAL_ATOMS:
            yield FULL
            continue
        at = body = _write_facts(wr, _write_facts(wr, wr.cases.store.key_at, wr.aim), wi)
        yield
        find_levels(w, w.plan, wr.first, w.length, wr.levels, 0)
        for step in range(wr.first, w.length):
            draft[at + 1] = wr.levels[step] << 6 | w.plan[step] >> 8
            draft[at + 2] = w.plan[step] & 255
            at += 2
            w.fuel -= 30
        seal(wr, body, at + 1)
        yield FOUND


def _write_facts(wr: GroundWriter, at: int, facts: Words) -> int:
    for word in range(wr.w.width):
        bits, fact = facts[word], word << 4
        while bits:
            if bits & 1:
                wr.draft[at], wr.draft[at + 1] = GROUND | fact >> 8, fact & 255
                at += 2
            bits >>= 1
            fact += 1
            wr.w.fuel -= 5
    return at


def _regress_rules(wr: GroundWriter, step: int) -> None:
    # Collect in `extra` what makes the step's conditional effects come out as they did, as far as
    # Wi depends on them, and take what they supply out of Wi.
    w, wi, extra = wr.w, wr.wi, wr.extra
    before, pre, action = w.trial, w.pre, w.plan[step]
    copy(before, wr.origin, w.size)
    run(w, before, w.plan, 0, step)
    copy(extra, w.nothing, w.width)
    for rule in range(w.rules[action], w.rules[action + 1]):
        w.fuel -= 100
        unmet = -1
        for i in range(pre[rule], pre[rule + 1]):
            if not holds(before, pre[i]):
                unmet = pre[i]
        effects = w.add if unmet < 0 else w.delete
        for i in range(effects[rule], effects[rule + 1]):
            if not holds(wi, effects[i]):
                continue
            if unmet < 0:
                for j in range(pre[rule], pre[rule + 1]):
                    include(extra, pre[j])
                exclude(wi, effects[i])
                continue
            for j in range(w.sizes.negations):  # the opposite of the condition that failed
                fact, negation = w.twins[j], w.sizes.positives + j
                if unmet == fact or unmet == negation:
                    fact += negation - unmet
                    include(extra, fact)
    w.fuel -= 30 * step
