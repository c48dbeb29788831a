"""Naming what a step or a goal lacks. It is imported only once `check()` has found a failure."""

from caseplan.field.steps import find_actions
from caseplan.model.names import goal_facts
from caseplan.model.spelling import Names
from caseplan.model.states import holds
from caseplan.model.workspace import AVOIDED
from caseplan.parts import Assembly

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from caseplan.numbers.state import Numbers


def lacks(a: Assembly, step: "list[Any]", goal: "Any") -> str:
    """A condition that fails in `w.state`: of the one `step`, or with none of the goal."""
    if a.windows and a.windows.schedule.late:
        from caseplan.schedule.lateness import missed_fact

        return missed_fact(a.windows) + " in time"
    return _of_step(a, step[0]) if step else _of_goal(a.names, goal)


def _of_goal(names: Names, goal: "Any") -> str:
    state = names.w.state
    if names.never:
        item = names.never[0]
        return item if isinstance(item, str) else " ".join(item)
    for item in goal:
        for wanted in goal_facts(names, item, goal):
            fact = max(wanted, -1 - wanted)
            if holds(state, fact) == (wanted < 0):
                return _spell(names, wanted)
    return "the goal"


def _of_step(a: Assembly, step: "Any") -> str:
    # Of several ways to take the step, the one that lacks least.
    w, names, closed_by = a.w, a.names, a.closed_by
    pre, state = w.pre, w.state
    ways = []
    for action in find_actions(names, step):
        needed = pre[pre[action] : pre[action + 1]]
        lacking = [_spell(names, fact) for fact in needed if not holds(state, fact)]
        if closed_by and w.needs[action] == AVOIDED:
            lacking.insert(0, closed_by(action))
        ways.append(lacking or ["room for its result in the range of this pack's numbers"])
    if ways:
        return min(ways, key=len)[0]
    from caseplan.field.constants import missing_constant

    return missing_constant(names, a.cycle.finder.path, step) or "a fact that this pack never has"


def _spell(names: Names, fact: int) -> str:
    w = names.w
    if fact < 0:
        return "not " + _spell(names, -1 - fact)
    if fact >= w.sizes.positives + w.sizes.negations:
        from caseplan.numbers.comparisons import spell_test

        n: Numbers = w.model  # pyright: ignore[reportAssignmentType]
        return spell_test(n, names, fact)
    atom = w.terms[w.terms[fact] : w.terms[fact + 1]]
    return "not " * (fact >= w.sizes.positives) + " ".join(names.words[word] for word in atom)
