"""Solving problems with a pack: on CPython, under MicroPython, or on a board."""

import json
import math
import os
import platform
import shutil
import tempfile
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from caseplan.desktop import install
from caseplan.pack import Pack
from caseplan.planner import LEAST_ARENA, MOST_ARENA, Planner
from caseplan.schedule.reporting import to_ticks
from caseplan_host.board import fit
from caseplan_host.errors import InputError
from caseplan_host.outputs import check_pack_place
from caseplan_host.packs import solve
from caseplan_host.packs.files import spell, spell_events, spell_goal, spell_scene, spell_state
from caseplan_host.pddl.writer import GAP, in_turn
from caseplan_host.task import Problem

if TYPE_CHECKING:
    from caseplan_host.board import Board

# When a goal has alternatives, the answer is the one that comes first here, then the cheapest.
_PREFERENCE = ("solved", "out_of_memory", "out_of_time", "no_plan_found", "unsolvable")


@dataclass(frozen=True)
class Run:
    """Where and how to plan."""

    learn: bool = False
    cases: bool = True
    arena: int | None = None
    timeout_ms: int | None = None
    heap: int | None = None
    """Use MicroPython, with this cap on its heap."""
    port: str | None = None
    board: "Board | None" = None
    """Refuse what this board has no room for."""
    retry: bool = True
    """On CPython, search again in the largest arena if the pack's own is too small."""
    effort: float = 1
    avoid: Sequence[str] = ()
    separation: Fraction | None = None
    """On CPython: the time between a step and one that depends on it, in place of the pack's."""


def answers(
    pack: Path, problems: Sequence[Problem], run: Run
) -> Generator[dict[str, Any], None, None]:
    """One answer for each problem, in order. With `run.learn` the pack is saved on any exit.

    Costs and times are exact. A step that takes no time has None for its duration.
    """
    if run.learn and not run.cases:
        raise InputError("--learn needs the cases that --no-cases turns off")
    if not 0 <= run.effort < math.inf:
        raise InputError("--effort must be a number, 0 or more")
    if run.arena is not None and not LEAST_ARENA <= run.arena <= MOST_ARENA:
        raise InputError(f"--arena must be {LEAST_ARENA:,} to {MOST_ARENA:,} bytes")
    options = ["learn"] * run.learn + ["no-cases"] * (not run.cases)
    options += [f"arena={run.arena}"] * (run.arena is not None)
    planner = solve.open_planner(os.fspath(pack), options)  # a damaged pack is refused here
    if run.separation and (timing := planner.parts.timing):
        timing.schedule.gap = to_ticks(timing, run.separation.as_integer_ratio())
    if run.learn and run.port is None:
        check_pack_place(pack)
    if run.board:
        fit.check(run.board, planner)
    limits = {"timeout_ms": run.timeout_ms, "effort": run.effort, "avoid": run.avoid}
    asked = [each | limits for problem in problems for each in requests(problem)]
    if run.port is None and run.heap is None:
        replies = _here(planner, asked, run.retry and run.arena is None)
    else:
        replies = _elsewhere(planner.pack, options, asked, run)
    try:
        for problem in problems:
            yield _best(problem, list(islice(replies, len(requests(problem)))), run.separation)
    finally:
        if run.learn:
            planner.save()  # it has learned only if it did the planning


def requests(problem: Problem) -> list[dict[str, Any]]:
    """A problem as the solving script reads it: one request for each alternative of its goal."""
    goals = [spell_goal(problem, number) for number in range(len(problem.goals))]
    given = {"state": spell_state(problem)} | spell_scene(problem)
    if problem.wishes:
        given["want"] = [spell(wish) for wish in problem.wishes]
    if problem.events:
        given["events"] = spell_events(problem)
    return [given | {"goal": goal} for goal in goals or [[]]]


def _best(problem: Problem, tries: list[dict[str, Any]], gap: Fraction | None) -> dict[str, Any]:
    for each in tries:
        if exact := each.pop("exact", None):
            each["cost"] = Fraction(*exact[0])
            each["durations"] = [ratio and Fraction(*ratio) for ratio in exact[1]]
            starts = [Fraction(*ratio) for ratios in exact[2:] for ratio in ratios]
            each["starts"] = starts or in_turn(each["durations"], gap or GAP)

    def rank(reply: dict[str, Any]) -> tuple[int, list[bool], Fraction]:
        lost = [spell(wish) in reply.get("dropped", ()) for wish in problem.wishes]
        return _PREFERENCE.index(reply["status"]), lost, reply["cost"]

    reply = min(tries, key=rank)
    if problem.wishes:
        reply = {"dropped": [], "given_up": []} | reply
        if any(each.get("given_up") or each["status"] in _PREFERENCE[1:-1] for each in tries):
            reply["given_up"] = reply["given_up"] if len(tries) == 1 else reply["dropped"]
    reply |= _totals(tries)
    if not all(each.get("optimal") or each["status"] == "unsolvable" for each in tries):
        reply.pop("optimal", None)
    if not problem.goals:
        reply |= {"status": "unsolvable", "unreachable": spell(problem.impossible)}
    return reply


def _totals(replies: list[dict[str, Any]]) -> dict[str, int]:
    return {key: sum(reply[key] for reply in replies) for key in ("expansions", "us")}


def _here(
    planner: Planner, requests: list[dict[str, Any]], retry: bool
) -> Iterator[dict[str, Any]]:
    runtime = f"{platform.python_implementation().lower()} {platform.python_version()}"
    for each in requests:
        try:
            reply = solve.answer(planner, dict(each))
            hurried = each["timeout_ms"] is not None
            cramped = reply.get("given_up") and not hurried
            if retry and (reply["status"] == "out_of_memory" or cramped):
                # This computer can afford more than the board that the pack is for.
                roomy = Planner(planner.pack.path, cases=False, arena=MOST_ARENA)
                if hurried:
                    each["timeout_ms"] -= reply["us"] // 1000
                again = solve.answer(roomy, each)
                reply = again | _totals([reply, again]) | {"past_arena": True}
        except ValueError as error:
            raise InputError(str(error)) from error
        yield reply | {"runtime": runtime}


def _elsewhere(
    pack: Pack, options: list[str], requests: list[dict[str, Any]], run: Run
) -> Iterator[dict[str, Any]]:
    script = Path(solve.__file__)
    lines = "".join(json.dumps(each, ensure_ascii=False) + "\n" for each in requests)
    if run.port is not None:
        from caseplan_host.board.remote import run_on_board

        output = run_on_board(run.port, script, [Path(pack.path), *options], lines)
    else:
        from caseplan_host.toolchain import micropython

        interpreter = micropython()
        if run.board:
            tailoring = fit.core_for(Path(pack.path), run.board, run.learn)
            interpreter = replace(interpreter, tailoring=tailoring)
        # MicroPython cannot lock a file, so it saves to a copy, and the host puts that in place.
        with tempfile.TemporaryDirectory() as scratch:
            copy = Path(shutil.copyfile(pack.file, Path(scratch, Path(pack.path).name)))
            before = copy.read_bytes()
            output = interpreter.run(script, [copy, *options], run.heap, lines)
            if (after := copy.read_bytes()) != before:
                install(pack.path, after, pack)
    *replies, summary = (json.loads(line) for line in output.split("\n") if line.strip())
    for reply in replies:
        yield reply | summary
