"""The sense, plan, act, replan loop."""

import asyncio
import shutil
from pathlib import Path

import pytest

from caseplan import Planner
from caseplan.saving import Saver
from firmware import cart

PROGRAM = Path(cart.__file__)


@pytest.fixture
def planner(trained, tmp_path, monkeypatch):
    sleep = asyncio.sleep
    monkeypatch.setattr(asyncio, "sleep", lambda _: sleep(0))
    return Planner(shutil.copy(trained("cart"), tmp_path), learn=True)


def test_the_bad_day_ends_with_every_order_delivered(rung, trained, tmp_path, monkeypatch):
    shutil.copy(trained("cart"), tmp_path)
    monkeypatch.chdir(tmp_path)
    log = rung("unix32").run(PROGRAM, heap=200_000).splitlines()
    assert "failed: load box1 stores" in log and "shelved: at box2 office" in log
    assert {"unload box1 lab", "unload box2 office", "unload box3 stores"} <= set(log)
    assert log[-1] == "at rest, with 0 orders left"


class Checked(cart.Cart):
    """Refuses to believe any step that the domain would not allow, and gives up after a while."""

    def __init__(self, planner, works=lambda step: True):
        super().__init__()
        self.referee, self.works, self.rests = Planner(planner.pack.path), works, 0

    async def act(self, step):
        assert self.referee.holds([step], self.sense(), [])
        return self.works(step) and await super().act(step)

    async def rest(self):
        await super().rest()
        self.rests += 1
        self.on = self.on and self.rests < 6


def test_an_action_that_always_fails_holds_up_only_its_own_order(planner):
    stuck = Checked(planner, lambda step: step[:2] != ("load", "box2"))
    asyncio.run(cart.deliver(planner, stuck))
    assert (stuck.orders, stuck.place) == (["at box2 office"], "dock")


def test_the_cart_shortens_its_plan_while_it_drives(planner):
    class Slow(Checked):
        async def act(self, step):
            self.driven += 1
            for _ in range(self.slices):
                await asyncio.sleep(0)
            return await super().act(step)

    def day(slices):
        driver = Planner(planner.pack.path, cases=False)
        driver.parts.strategy.effort = 0  # so all is left to the drive
        slow = Slow(driver)
        slow.driven, slow.slices, slow.slippery = 0, slices, []
        slow.doors.append("office-door")
        asyncio.run(cart.deliver(driver, slow))
        assert (slow.orders, slow.place) == ([], "dock")
        return slow.driven

    assert day(40) < day(0)


def test_a_door_that_shuts_in_mid_plan_is_planned_around(planner):
    def shut_lab_west(step):
        if step[0] == "load" and "lab-west" in watched.doors:
            watched.doors.remove("lab-west")
        return True

    watched = Checked(planner, shut_lab_west)
    asyncio.run(cart.deliver(planner, watched))
    assert (watched.orders, watched.place) == ([], "dock")


def test_a_blocked_way_home_is_tried_again(planner):
    blocked = Checked(planner, lambda step: step[2:3] != ("dock",) or blocked.rests > 1)
    asyncio.run(cart.deliver(planner, blocked))
    assert (blocked.orders, blocked.place) == ([], "dock")


def test_waiting_for_a_shut_door_writes_no_flash(planner, monkeypatch):
    waiting = Checked(planner)
    waiting.orders = ["at box2 office"]
    monkeypatch.setattr(Saver, "save", lambda *_: pytest.fail("the pack was written"))
    asyncio.run(cart.deliver(planner, waiting))
    assert waiting.rests == 6


def test_a_full_flash_does_not_stop_the_cart(planner, monkeypatch, capsys):
    def save(*_):
        raise OSError(28)

    monkeypatch.setattr(Saver, "save", save)
    working = Checked(planner)
    asyncio.run(cart.deliver(planner, working))
    assert working.orders == [] and "not saved" in capsys.readouterr().out
