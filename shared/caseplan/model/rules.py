"""Conditional effects. Each is an operator of its own, called a rule, that only adds or deletes."""

from caseplan.compat import words
from caseplan.frame import Frame, Words, kernel
from caseplan.model.actions import run_plain
from caseplan.model.states import copy, exclude, holds, include
from caseplan.model.workspace import Workspace


class Rules(Frame):
    w: Workspace
    before: Words  # the state that an action's rules are tested on


def with_rules(w: Workspace) -> None:
    """Make `run` heed conditional effects."""
    r = w.model = Rules()
    r.w = w
    r.before = words(w.width)
    w.runner = _run


@kernel
def _run(r: Rules, state: Words, steps: Words, at: int, end: int) -> int:
    w = r.w
    before = r.before
    pre = w.pre
    add = w.add
    delete = w.delete
    while at < end:
        copy(before, state, w.width)
        if run_plain(w, state, steps, at, at + 1) == at:
            break
        # The rules that delete come first, and never touch what the action adds: an add wins.
        for rule in range(w.rules[steps[at]], w.rules[steps[at] + 1]):
            for i in range(pre[rule], pre[rule + 1]):
                fact = pre[i]
                if not holds(before, fact):
                    break
            else:
                for i in range(delete[rule], delete[rule + 1]):
                    fact = delete[i]
                    exclude(state, fact)
                for i in range(add[rule], add[rule + 1]):
                    fact = add[i]
                    include(state, fact)
        at += 1
    return at
