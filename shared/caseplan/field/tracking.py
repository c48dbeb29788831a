"""What an executor needs of the planner's insides: which steps may begin, and what they change.

A state here is a dict as `apply()` makes it.
"""

from caseplan.cycle import DONE
from caseplan.field.applying import spell, spell_state
from caseplan.model.actions import run
from caseplan.model.names import find_fact, spell_steps, split
from caseplan.model.routines import FOUND, abandon
from caseplan.model.solution import LATE, begin_problem, keep
from caseplan.model.states import copy
from caseplan.parts import Assembly
from caseplan.schedule.windows import AT_START, CHANGES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from caseplan.learn.learner import Learner
    from caseplan.schedule.windows import Windows


class Running:
    """A step that has been begun. Times are in the domain's units."""

    def __init__(self, step: "tuple[str, ...]", action: int, duration: float) -> None:
        self.step, self.action, self.duration = step, action, duration
        self.began: float = 0
        self.ended = self.worked = False
        self.task: Any = None
        self.added: list[str] = []
        self.locks: list[str] = []  # facts that it holds meanwhile
        self.changes: list[tuple[str, Any, Any]] = []  # a name, and its value before and after


def known_actions(a: Assembly, functions: "dict[str, Any]") -> "dict[str, Any]":
    """The functions by the pack's names. Raises ValueError unless there is one for each action."""
    found = {" ".join(split(a.names, name)): functions[name] for name in functions}
    actions = a.names.words[: a.w.sizes.first_predicate]
    unused = str(a.names.omitted, "utf-8").split()
    unused = [unused[i - 1] for i in range(1, len(unused), 2) if unused[i].isdigit()]
    for name in found:
        if name not in actions and name not in unused:
            raise ValueError("there is no action named %r, only %s" % (name, ", ".join(actions)))
    if lacking := [name for name in actions if not callable(found.get(name))]:
        raise ValueError("each action needs an async function: %s has none" % ", ".join(lacking))
    return found


def override(a: Assembly, state: "dict[str, Any]", measured: "Any") -> None:
    """Put what has been measured into a state. A fact drives out those that exclude it."""
    groups = a.search.groups
    for item in measured or ():
        value = measured[item] if isinstance(measured, dict) else True
        if type(item) is str and "=" in item:
            item, _, value = item.partition("=")
        elif type(item) is tuple and type(item[-1]) is not str:
            item, value = item[0] if len(item) == 2 else item[:-1], item[-1]
        if tests := a.names.number_facts and a.names.number_facts(item, None):
            state[spell(a, tests[0])] = value
            continue
        fact = find_fact(a.names, item)
        if fact is None:
            if value and split(a.names, item)[0] != "not":
                state[" ".join(split(a.names, item))] = True  # for the planner to refuse
        elif (fact >= 0) != bool(value):
            state.pop(spell(a, max(fact, ~fact)), None)
        elif (name := spell(a, max(fact, ~fact))) not in state:
            for group in range(a.w.sizes.groups):
                members = list(groups[groups[group] : groups[group + 1]])
                for other in members if max(fact, ~fact) in members else ():
                    if other < a.w.sizes.positives:
                        state.pop(spell(a, other), None)
            state[name] = True


def sensed(a: Assembly, state: "dict[str, Any]", measured: "Any", running: "list[Running]") -> None:
    """`override`, but for what the running steps change: there is no telling how far they are."""
    names: list[str] = []
    each: Running
    for each in running:
        names += each.locks + [change[0] for change in each.changes]
    before = [(name, state.get(name)) for name in names]
    override(a, state, measured)
    for name, value in before:
        state[name] = value
        if value is None:
            del state[name]


def is_late(a: Assembly, state: "dict[str, Any]", step: Running) -> bool:
    """Whether a step that has just ended needed a window which has closed since it began."""
    v: Windows | None = a.windows
    needs = v.needs[v.needs[step.action] : v.needs[step.action + 1]] if v else ()
    return any(
        needs[at] < CHANGES
        and needs[at + 1] >> 1 & 3 != AT_START
        and (spell(a, needs[at]) in state) != needs[at + 1] & 1
        for at in range(0, len(needs), 2)
    )


def unchanged_by(a: Assembly, older: "list[Any]", newer: "list[Any]") -> "list[Any]":
    """Those of the older events whose facts have no newer one."""
    named = [find_fact(a.names, fact) or 0 for _, fact in newer]
    named += [~fact for fact in named]
    return [event for event in older if find_fact(a.names, event[1]) not in named]


def overlay(state: "dict[str, Any]", step: Running) -> None:
    """Put a step's effects into a state, which other steps may have changed since it began."""
    for name, before, after in step.changes:
        if after is None:
            state.pop(name, None)
        elif after is True or state[name] == before:
            state[name] = after
        else:
            state[name] = _number(state[name]) + _number(after) - _number(before)


def _number(value: "Any") -> float:
    over, _, under = str(value).partition("/")
    return value if type(value) is int else float(over) / int(under or 1)


def adopt(
    a: Assembly, actions: "list[int] | None", running: "list[Running]", now: float
) -> "list[int] | None":
    """Have the problem that has just been started come after the `running` steps.

    If `actions` solve it in time, they become its plan, and are returned as they are to start.
    """
    w, best = a.w, a.solution
    if timing := a.timing:
        assert timing.under_way
        timing.under_way([_left(each, now) for each in running])
    if actions is None or len(actions) > w.most_steps:
        return None
    abandon(a.cycle)
    a.cycle.stage, a.cycle.status = DONE, FOUND
    w.length = len(actions)
    for at in range(w.length):
        w.plan[at] = actions[at]
    begin_problem(best)
    if a.names.never or not 0 <= keep(best, False) < LATE:
        return None
    return list(best.steps[: best.length])


def _left(step: Running, now: float) -> "tuple[int, float]":
    return step.action, step.began + step.duration - now


def begin_steps(a: Assembly, pending: "list[int]", running: "list[Running]") -> "list[Running]":
    """Take the steps that may begin now out of `pending`, which has just been adopted."""
    w, timing = a.w, a.timing
    if timing:
        ready = [at for at in range(len(pending)) if not timing.schedule.starts[at]]
    else:
        ready = [0] * (len(pending) > 0 == len(running))
    durations = []
    if ready and a.amounts:
        from caseplan.numbers.amounts import account, plain

        durations = [plain(*each) if each else 0 for each in account(a.amounts, ready[-1] + 1)[1]]
    copy(w.state, w.initial, w.size)
    begun, before = [], spell_state(a) if ready else {}
    for at in ready:
        action = w.plan[0] = pending[at]
        duration = durations[at] if durations else 0
        step = Running(spell_steps(a.names, w.plan, 0, 1)[0], action, duration)
        run(w, w.state, w.plan, 0, 1)
        if a.last_for:
            a.last_for(step.duration)
        after = spell_state(a)
        names = list(before) + [name for name in after if name not in before]
        step.changes = [
            (n, before.get(n), after.get(n)) for n in names if before.get(n) != after.get(n)
        ]
        step.added = [name for name, _, value in step.changes if value is True]
        needed = w.pre[w.pre[action] : w.pre[action + 1]]
        step.locks = [spell(a, fact) for fact in needed if timing and fact in timing.locks]
        begun.append(step)
        before = after
    for at in reversed(ready):
        del pending[at]
    return begun


def holds_job(a: Assembly) -> bool:
    """Whether the store took the last job that the planner could learn from."""
    learner: Learner | None = a.cycle.learner  # pyright: ignore[reportAssignmentType]
    return bool(learner and learner.jobs.held)
