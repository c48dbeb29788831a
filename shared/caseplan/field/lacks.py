"""Naming what a step or a goal lacks. It is imported only once `check()` has found a failure."""

from caseplan.field.steps import find_actions
from caseplan.model.names import Names, goal_facts
from caseplan.model.states import holds
from caseplan.model.workspace import AVOIDED

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any


def lacks(
    names: Names, step: "list[Any]", goal: "Any", closed_by: "Callable[[int], str] | None"
) -> str:
    """A condition that fails in `w.state`: of the one `step`, or with none of the goal."""
    return _of_step(names, step[0], closed_by) if step else _of_goal(names, goal)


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


def _of_step(names: Names, step: "Any", closed_by: "Callable[[int], str] | None") -> str:
    # Of several ways to take the step, the one that lacks least.
    w = names.w
    pre, state = w.pre, w.state
    ways = []
    for action in find_actions(names, step):
        needed = pre[pre[action] : pre[action + 1]]
        lacking = [_spell(names, fact) for fact in needed if not holds(state, fact)]
        if closed_by and w.needs[action] == AVOIDED:
            lacking.insert(0, closed_by(action))
        ways.append(lacking or ["room for its result in the range of this pack's numbers"])
    return min(ways, key=len)[0] if ways else "a fact that no state of this pack has"


def _spell(names: Names, fact: int) -> str:
    w = names.w
    if fact < 0:
        return "not " + _spell(names, -1 - fact)
    if fact >= w.sizes.positives + w.sizes.negations:
        from caseplan.field.comparisons import spell_test

        return spell_test(w.model, names, fact)  # pyright: ignore[reportArgumentType]
    atom = w.terms[w.terms[fact] : w.terms[fact + 1]]
    return "not " * (fact >= w.sizes.positives) + " ".join(names.words[word] for word in atom)
