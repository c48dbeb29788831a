"""The one way in which a part of the planner takes its turn, and lets a slice end.

A part's policy is a generator that is made at load, and never ends:

    while True:
        while not some_kernel(part):
            yield                       # the fuel is spent: go on in the next slice
        status = yield other_part       # call another part, and get its answer
        yield FOUND                     # answer, and wait for the next call

Resuming a generator allocates nothing, and the calls are kept in a list, not on the C stack.
"""

from caseplan.compat import const
from caseplan.frame import Frame
from caseplan.model.workspace import UNLIMITED, Workspace

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Generator
    from typing import Any

    Routine = Generator[Any, Any, None]

# What a part answers. A kernel that has not finished answers RUNNING.
RUNNING = const(0)
FOUND = const(1)
EXHAUSTED = const(2)  # it has tried all that it can; of a search, that is a proof
FULL = const(3)  # the arena, the plan buffer or the work that it was allowed ran out
IMPOSSIBLE = const(4)  # the problem's own goal cannot be reached

_DEEPEST = const(9)
_CALL = const(150)  # work


class Part(Frame):
    """The frame of a part begins with these."""

    w: Workspace
    routine: "Callable[[Any], Routine]"
    running: "Routine"


class Way(Part):
    """A way to a first plan. It is called with an empty plan, and with the goal as `w.target`.

    It answers FOUND with a plan in `w.plan`, or IMPOSSIBLE, or else leaves the problem to the next.
    """

    finished: int  # whether its plans have no needless steps, and so skip action elimination
    doubted: int  # whether the later ways get some work to beat its plan
    adapts: int  # whether it can fit a plan in hand to the day; 2 if no pass is going to
    trusting: int  # for a repair: whether it can tell if an old plan is as good as it was
    trusted: int  # and whether it has just found so


class Runner(Part):
    """The outermost part."""

    depth: int  # of the calls under way; 0 if there is nothing to do
    inside: int  # whether `advance` is running, or was left by an exception
    calls: "list[Any]"


def launch(part: Part, w: Workspace, routine: "Callable[[Any], Routine]") -> None:
    """Make `part` ready to be called."""
    part.w = w
    part.routine = routine
    part.running = routine(part)


def launch_runner(runner: Runner, w: Workspace, routine: "Callable[[Any], Routine]") -> None:
    """Make `runner` ready for `restart`."""
    launch(runner, w, routine)
    runner.calls = [runner] * _DEEPEST


def abandon(runner: Runner) -> None:
    """Drop the calls under way. A generator cannot be wound back, so each is made anew."""
    runner.inside = True
    while runner.depth:
        part: Part = runner.calls[runner.depth - 1]
        part.running = part.routine(part)
        runner.depth -= 1
    runner.inside = False


def restart(runner: Runner) -> None:
    """Call the outermost part from its beginning."""
    abandon(runner)
    runner.depth = 1


def advance(runner: Runner, work: int) -> bool:
    """Go on for about `work`. True once the outermost part has answered."""
    w = runner.w
    if runner.inside:
        restart(runner)
    runner.inside = True
    w.allowance = max(w.allowance + w.fuel - work, -UNLIMITED)
    w.fuel = work
    calls = runner.calls
    depth = runner.depth
    reply = None
    while depth and (reply or w.fuel > 0):
        part: Part = calls[depth - 1]
        reply = part.running.send(reply)
        if type(reply) is int:
            runner.depth = depth = depth - 1
        elif reply:
            calls[depth] = reply
            runner.depth = depth = depth + 1
            reply = None
            w.fuel -= _CALL
    runner.inside = False
    return not depth
