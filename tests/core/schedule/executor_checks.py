"""The executor, on any interpreter. It runs in the folder that test_executor.py fills."""

import asyncio
import gc

from caseplan import Planner
from caseplan.executor import Executor

IDLE = ["idle r1", "idle r2"] + [fact + job for fact in ("todo ", "open ") for job in "abcd"]
DONE = ["done " + job for job in "abcd"]
UNIT = 0.002  # seconds


class Machine:
    """Logs its steps. `fate(step)` may return False, raise, or give the seconds to take."""

    def __init__(self, pack, state, names, fate=lambda step: None, **options):
        self.log, self.fate, self.busy, self.most = [], fate, [], 0
        actions = {name: lambda *objects, name=name: self.act(name, *objects) for name in names}
        self.planner = Planner(pack, learn=options.pop("learn", False))
        self.executor = Executor(self.planner, state, actions, time_unit=UNIT, **options)

    async def act(self, *step):
        self.busy.append(step)
        self.most = max(self.most, len(self.busy))
        try:
            await asyncio.sleep(0.003)
            fate = self.fate(step)
            await asyncio.sleep(fate or 0)
            self.log.append(" ".join(step) + " failed" * (fate is False))
            return fate
        finally:
            self.busy.remove(step)

    def achieve(self, *arguments, **options):
        return asyncio.run(self.executor.achieve(*arguments, **options))


def bots(*arguments, state=IDLE, **options):
    return Machine("bots.cpk", state, ("fetch", "work"), *arguments, **options)


def raises(kind, function):
    try:
        function()
    except kind as error:
        return str(error)
    raise AssertionError("nothing was raised")


def test_steps_overlap_and_the_state_follows():
    machine = bots()
    outcome = machine.achieve(DONE)
    assert (outcome.status, len(outcome.steps), machine.most) == ("achieved", 8, 2)
    assert sorted(machine.executor.state) == sorted(DONE + IDLE[:2] + IDLE[6:])


def test_a_missing_or_unknown_function_is_an_error_at_once():
    assert "work has none" in raises(ValueError, lambda: Machine("bots.cpk", IDLE, ["fetch"]))
    names = ("fetch", "work", "wrok")
    assert "'wrok'" in raises(ValueError, lambda: Machine("bots.cpk", IDLE, names))


def test_a_step_starts_when_it_can_and_not_by_the_planned_clock():
    machine = bots(lambda step: 0.2 if step[:2] == ("fetch", "r1") and not machine.log[2:] else 0)
    machine.achieve(DONE)
    assert [line.split()[1] for line in machine.log[:4]] == ["r2"] * 4


def test_a_failure_is_tried_again_and_then_planned_around():
    machine = bots(lambda step: step[:2] != ("fetch", "r1") and None)
    outcome = machine.achieve(DONE[:2])
    assert outcome.status == "achieved" and outcome.avoided
    assert all(machine.log.count(" ".join(step) + " failed") == 3 for step in outcome.avoided)
    assert all(step[1] == "r2" for step in outcome.steps)


def test_it_ends_with_the_reason_if_there_is_no_way():
    machine = bots(lambda step: step[2] != "a" and None)
    outcome = machine.achieve(DONE)
    assert outcome.status in ("unsolvable", "no_plan_found") and outcome.unreachable == ["done a"]
    assert not machine.busy and machine.executor.state["todo a"]
    assert machine.achieve([], want=DONE).dropped == ["done a"]


def test_a_step_that_far_outlasts_its_duration_is_stopped():
    hangs = [100]
    machine = bots(lambda step: hangs.pop() if hangs else None)
    assert machine.achieve(DONE[:1]).status == "achieved" and len(machine.log) == 2


def test_what_is_sensed_overrides_and_a_step_that_did_nothing_has_failed():
    machine = bots(sense=lambda: {"done a": False, "open b": False})
    assert machine.achieve(DONE[1:]).unreachable == ["done b"]
    assert machine.achieve(DONE[:1]).status != "achieved"


def test_a_world_that_undoes_the_work_does_not_keep_it_for_ever():
    def sense():
        state = machine.executor.state
        undone = state.get("at hall") and state.get("in red store")
        return {"in red store": False, "in red lab": True} if undone else {}

    machine = Machine("rooms.cpk", ["at hall", "in red lab"], ("go", "take", "put"), sense=sense)
    assert machine.achieve(["in red store", "at hall"]).status == "no_progress"
    assert machine.most == 1


def test_a_step_waits_for_its_window_and_a_missed_one_is_named():
    machine = bots(state=IDLE[:6])
    outcome = machine.achieve(DONE[:2], events=[(100, "open a"), (1, "open b")])
    assert outcome.status == "achieved" and machine.log[-1][-1] == "a"
    outcome = machine.achieve(DONE[2:3], events=[(0, "open c"), (5, "not open c")])
    assert outcome.status == "unsolvable" and "open c" in outcome.reason


def test_as_many_borrow_at_once_as_there_is_room_for():
    machine = Machine("ovens.cpk", ["load = 0", "supply = 5", "batches = 0"], ["bake"])
    assert machine.achieve(["baked " + oven for oven in "abcd"]).status == "achieved"
    assert machine.most == 2 and machine.executor.state["batches"] == 4


def test_the_goal_can_be_changed():
    async def main():
        first = asyncio.create_task(machine.executor.achieve(DONE))
        while not machine.log:
            await asyncio.sleep(0)
        second = await machine.executor.achieve({"idle r1": True, "idle r2": True})
        assert second is await first and second.status == "achieved"

    machine = bots()
    asyncio.run(main())
    assert len(machine.log) == 4


def test_an_exception_or_a_cancellation_stops_every_step_and_goes_on_up():
    def fate(step):
        return 1 // 0 if step[1] == "r2" else 100

    machine = bots(fate)
    raises(ZeroDivisionError, lambda: machine.achieve(DONE))
    assert not machine.busy and not machine.log

    async def main():
        task = asyncio.create_task(machine.executor.achieve(DONE))
        while len(machine.busy) < 2:
            await asyncio.sleep(0)
        task.cancel()
        try:
            await task
        except asyncio.CancelledError:
            return machine.busy

    machine.fate = lambda step: 100
    assert asyncio.run(main()) == [] and sorted(machine.executor.state) == sorted(IDLE)


def test_it_learns_and_saves_and_its_heap_stays_level():
    dice = [1]

    def fate(_):
        dice[0] = dice[0] * 75 % 65537
        return dice[0] % 9 > 0 and None

    machine, heaps = bots(fate, learn=True, retries=5), [0] * 40
    for job in range(len(heaps)):
        machine.executor.state = {fact: True for fact in IDLE}
        assert machine.achieve(DONE[job % 3 :]).status == "achieved"
        machine.log.clear()
        gc.collect()
        heaps[job] = getattr(gc, "mem_alloc", int)()
    assert max(heaps[-10:]) - max(heaps[5:15]) < 1024
    assert Planner("bots.cpk").plan(IDLE, DONE).recalled


LOADS = [fact + load for fact in ("dirty ", "due ") for load in "abc"]
LOADS += ["free quick", "free slow", "drum", "soap = 3"]


def laundry(*arguments, **options):
    return Machine("laundry.cpk", LOADS, ("wash", "tumble"), *arguments, **options)


def test_what_a_running_step_has_already_done_is_not_counted_twice():
    def sense():
        washes = [step for step in machine.busy if step[0] == "wash"]
        used = len(washes) + sum(line.startswith("wash") for line in machine.log)
        free = {"free " + w: all(step[2] != w for step in washes) for w in ("quick", "slow")}
        return dict(free, soap=3 - used)

    machine = laundry(lambda step: 0.3 * (step[-1] == "slow"), sense=sense)
    outcome = machine.achieve(["wet a", "wet b", "wet c"])
    assert (outcome.status, machine.executor.state["soap"]) == ("achieved", 0)
    assert [line.split()[-1] for line in machine.log] == ["quick", "quick", "slow"]


def test_a_step_that_ends_after_its_deadline_is_listed():
    machine = laundry(lambda step: 0.9 * (step[0] == "tumble"))
    outcome = machine.achieve(["dry a"], events=[(400, "not due a")])
    assert (outcome.status, outcome.late) == ("achieved", [("tumble", "a")])
    assert laundry().achieve(["dry a"], events=[(40000, "not due a")]).late == []


def test_a_new_goal_keeps_the_events_that_it_does_not_name():
    machine = bots(state=IDLE[:6])

    async def twice():
        first = [(200, "open a"), (50000, "open b")]
        task = asyncio.create_task(machine.executor.achieve(DONE[:1], events=first))
        await asyncio.sleep(0.01)
        await machine.executor.achieve(DONE[:2], events=[(20, "open b")])
        return await task

    assert asyncio.run(twice()).status == "achieved" and "done a" in machine.executor.state
