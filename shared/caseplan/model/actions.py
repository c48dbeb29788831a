"""What actions do to states, what they cost, and which of them are barred."""

from caseplan.frame import Words, inline, kernel
from caseplan.model.costs import cost_of, plus
from caseplan.model.states import exclude, holds, include
from caseplan.model.workspace import AVOIDED, GAP, PROTECTED, Workspace


@inline
def run(w: Workspace, state: Words, steps: Words, at: int, end: int) -> int:
    """Apply `steps[at:end]` to `state`. Return the index of the first that cannot be, or `end`."""
    return w.runner(w.model, state, steps, at, end)


@inline
def cost(w: Workspace, steps: Words, at: int, end: int) -> int:
    """The cost of the actions among `steps[at:end]`."""
    return w.pricer(w.payer, steps, at, end)


@inline
def action_of(w: Workspace, operator: int) -> int:
    """The action that an operator is, or is a conditional effect of."""
    return operator if operator < w.actions else w.rules[operator + 1]


@inline
def first_rule(w: Workspace, action: int) -> int:
    """An action's conditional effects end where those of the next begin."""
    return w.rules[action] if w.operators != w.actions else 0


@kernel
def run_plain(w: Workspace, state: Words, steps: Words, at: int, end: int) -> int:
    """`run`, for the preconditions and the effects that have no condition."""
    pre = w.pre
    add = w.add
    delete = w.delete
    while at < end:
        action = steps[at]
        if action >= w.actions or w.needs[action] >= PROTECTED:
            break
        for i in range(pre[action], pre[action + 1]):
            fact = pre[i]
            if not holds(state, fact):
                return at
        for i in range(delete[action], delete[action + 1]):
            fact = delete[i]
            exclude(state, fact)
        for i in range(add[action], add[action + 1]):
            fact = add[i]
            include(state, fact)
        at += 1
    return at


@kernel
def price_plain(w: Workspace, steps: Words, at: int, end: int) -> int:
    """`cost`, where that does not depend on the state."""
    total = 0
    for i in range(at, end):
        if steps[i] != GAP:
            price = cost_of(w, steps[i]) if w.weighted else w.sizes.least_cost
            total = plus(total, price)
    return total


@kernel
def extend(w: Workspace, steps: Words, at: int, end: int) -> int:
    """Append `steps[at:end]` to the plan as far as they apply. Return where that is.

    Returns -1 if the plan has no room.
    """
    length = w.length
    if length + end - at > w.most_steps:
        return -1
    stop = run(w, w.state, steps, at, end)
    plan = w.plan
    for i in range(at, stop):
        plan[length] = steps[i]
        length += 1
    w.length = length
    return stop


def regress(w: Workspace, condition: Words, operator: int) -> None:
    """Turn `condition` into what must hold before `operator`."""
    add, pre = w.add, w.pre
    for i in range(add[operator], add[operator + 1]):
        fact = add[i]
        exclude(condition, fact)
    for i in range(pre[operator], pre[operator + 1]):
        fact = pre[i]
        include(condition, fact)


@kernel
def set_bars(w: Workspace, lifted: int, spared: Words) -> None:
    """Lift the bars up to `lifted`, and bar the operators that delete a fact of `spared`."""
    needs = w.needs
    pre = w.pre
    delete = w.delete
    for operator in range(w.operators):
        if needs[operator] <= lifted:
            needs[operator] = pre[operator + 1] - pre[operator] or 1
            for i in range(delete[operator], delete[operator + 1]):
                if holds(spared, delete[i]):
                    needs[operator] = PROTECTED
    w.fuel -= 5 * w.operators


def protect(w: Workspace, spared: Words) -> None:
    """Keep to the actions that leave `spared` alone, until `lift_bars`."""
    w.barred |= 1
    set_bars(w, PROTECTED, spared)


def lift_bars(w: Workspace, highest: int) -> None:
    """Lift the bars of `protect`, or with AVOIDED those of the caller too."""
    kinds = 3 if highest == AVOIDED else 1
    if w.barred & kinds:
        set_bars(w, highest, w.nothing)
        if w.shut_gates:
            w.shut_gates()
        w.barred &= 3 ^ kinds
