"""The commands that train a pack, plan with it and look into it."""

import contextlib
import json
from enum import StrEnum
from fractions import Fraction
from pathlib import Path
from typing import Annotated, Any

import typer

from caseplan_host import api
from caseplan_host.commands.field import parse_spares
from caseplan_host.commands.where import AsBoard, AtPort, InHeap, simulated
from caseplan_host.errors import InputError, warn
from caseplan_host.outputs import check_plot
from caseplan_host.sizes import parse_size
from caseplan_host.terminal import as_pddl, note, say

app = typer.Typer()

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
PackFile = Annotated[Path, typer.Argument(metavar="PACK")]


class Kind(StrEnum):
    """The choices of `train --cases`."""

    AUTO = "auto"
    WHOLE = "whole"
    GROUND = "ground"
    LIFTED = "lifted"


@app.command()
def demo() -> None:
    """Watch a robot get quicker over a week of work, under real MicroPython."""
    from caseplan_host.demo import run_demo

    run_demo()


@app.command()
def train(
    domain: Annotated[Path, typer.Argument(metavar="DOMAIN")],
    samples: Annotated[list[Path], typer.Argument(metavar="PROBLEM...")],
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="PACK", help="The file to write.")
    ],
    budget: Annotated[str, typer.Option(metavar="SIZE", help="The memory for cases.")] = "4KB",
    coverage: Annotated[
        str, typer.Option(metavar="SHARE", help="The coverage that forgetting must keep.")
    ] = "0.63",
    sensed: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME", help="A predicate or function that sensors report. Repeatable."
        ),
    ] = None,
    editable: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="A constant that update() may change. Repeatable."),
    ] = None,
    spare: Annotated[
        list[str] | None,
        typer.Option(metavar="TYPE=N", help="Objects that bind() may name. Repeatable."),
    ] = None,
    timed: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="A predicate that events may change. Repeatable."),
    ] = None,
    sequential: Annotated[
        bool, typer.Option("--sequential", help="Never let steps overlap.")
    ] = False,
    board: Annotated[str | None, typer.Option(metavar="NAME", help="Fit this board.")] = None,
    reserve: Annotated[
        str | None,
        typer.Option(metavar="SIZE", help="With --board: the heap to leave for your program."),
    ] = None,
    test: Annotated[
        list[Path] | None,
        typer.Option(metavar="PROBLEM", help="Solve this too, without training on it. Repeatable."),
    ] = None,
    seed: Annotated[int, typer.Option(metavar="N", help="Seeds the training problems.")] = 0,
    policy: Annotated[
        str, typer.Option(metavar="NAME", help="Delete by injury, or by injury per-byte.")
    ] = "injury",
    cases: Annotated[Kind, typer.Option(help="The kind of case to store.")] = Kind.AUTO,
    empty: Annotated[
        bool, typer.Option("--empty", help="Leave all learning to the board.")
    ] = False,
    start_from: Annotated[
        list[Path] | None,
        typer.Option("--from", metavar="PACK", help="Carry over this pack's cases. Repeatable."),
    ] = None,
) -> None:
    """Compile a PDDL domain and its sample problems into a pack, and train its cases."""
    training = api.train(
        domain,
        samples,
        output=output,
        budget=budget,
        coverage=coverage,
        policy=policy,
        sensed=sensed or (),
        board=board,
        reserve=reserve,
        tests=test or (),
        seed=seed,
        cases=cases.value,
        empty=empty,
        start_from=start_from or (),
        verbose=True,
        editable=editable or (),
        spares=parse_spares(spare or ()),
        timed=timed or (),
        sequential=sequential,
    )
    if not training.passed:
        raise typer.Exit(1)


@app.command()
def plan(
    pack: PackFile,
    problems: Annotated[list[Path], typer.Argument(metavar="PROBLEM...")],
    as_json: AsJson = False,
    no_cases: Annotated[bool, typer.Option("--no-cases", help="Only search.")] = False,
    learn: Annotated[
        bool, typer.Option("--learn", help="Retain cases, and save the pack.")
    ] = False,
    heap: InHeap = None,
    board: AsBoard = None,
    port: AtPort = None,
    arena: Annotated[
        str | None, typer.Option(metavar="SIZE", help="Memory for search, in place of the pack's.")
    ] = None,
    timeout: Annotated[
        int | None, typer.Option(metavar="MS", min=0, help="The deadline for each problem.")
    ] = None,
    effort: Annotated[
        float, typer.Option(metavar="N", help="0 for the first plan; more to make it cheaper.")
    ] = 1,
    avoid: Annotated[
        list[str] | None,
        typer.Option(metavar="STEP", help="A step not to take, such as 'pick o0 *'. Repeatable."),
    ] = None,
    chart: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw a Gantt chart: a PNG, SVG or PDF.")
    ] = None,
) -> None:
    """Solve PDDL problems, and print the plans in the IPC format."""
    from caseplan_host.packs.files import load
    from caseplan_host.running.answering import Run, answers

    heap_bytes, chosen = simulated(heap, board, port)
    arena_bytes = None if arena is None else parse_size(arena)
    run = Run(
        learn,
        not no_cases,
        arena_bytes,
        timeout,
        heap_bytes,
        port,
        chosen,
        effort=effort,
        avoid=avoid or (),
    )
    if chart:
        if len(problems) > 1:
            raise InputError("--chart draws the plan of one problem")
        check_plot(chart, "--chart", pack, *problems)
    loaded = load(pack)
    read = [loaded.read_problem(path) for path in problems]
    solved = True
    with contextlib.closing(answers(pack, read, run)) as replies:
        for reply, path in zip(replies, problems, strict=True):
            solved &= reply["status"] == "solved"
            if "past_arena" in reply and reply["status"] not in ("out_of_memory", "out_of_time"):
                note(f"{path}: a board would answer out_of_memory without a larger arena")
            if as_json:
                say(json.dumps(_as_json(path, reply)))
            else:
                _print_plan(path, reply, len(problems) > 1)
            if chart and reply["status"] == "solved":
                from caseplan_host.running.gantt import draw

                steps = reply["steps"]
                starts = list(map(float, reply.get("starts") or range(len(steps))))
                lengths = [float(each or 0) for each in reply.get("durations") or [1] * len(steps)]
                draw(steps, starts, lengths, read[0], chart)
    if not solved:
        raise typer.Exit(1)


@app.command()
def teach(
    pack: PackFile,
    problems: Annotated[list[Path], typer.Argument(metavar="PROBLEM...")],
    plan: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The plan to store, from any planner.")
    ] = None,
) -> None:
    """Store a plan as the case for each problem. Without --plan, work long and hard for one."""
    from caseplan_host.memory.teaching import teach

    outcomes = list(teach(pack, problems, plan))
    for _, line in outcomes:
        say(line)
    if not all(kept for kept, _ in outcomes):
        raise typer.Exit(1)


@app.command()
def inspect(pack: PackFile, as_json: AsJson = False) -> None:
    """Show a pack's cases, its bytes by part, and its guarantee."""
    from caseplan.pack import TETRIS, Pack

    if Pack(str(pack)).kind == TETRIS:
        from caseplan_host.tetris.inspection import describe, lines
    else:
        from caseplan_host.running.inspection import describe, lines

    facts = describe(pack)
    say(json.dumps(facts) if as_json else "\n".join(lines(facts)))


def _steps(reply: dict[str, Any]) -> list[str]:
    return [f"({' '.join(step)})" for step in reply["steps"]]


def _plain(number: Fraction | int) -> float:
    return int(number) if number.denominator == 1 else float(number)


def _as_json(path: Path, reply: dict[str, Any]) -> dict[str, Any]:
    copied = ("cost", "optimal", "starts", "durations", "recalled", "reason", "unreachable")
    copied += ("expansions", "us", "runtime")
    reply = reply | {"cost": _plain(reply["cost"])}
    for key in ("starts", "durations"):
        if times := reply.pop(key, None):
            reply[key] = [_plain(time or 0) for time in times]
    head = {"problem": str(path), "status": reply["status"], "plan": _steps(reply)}
    head |= {
        key: [" and ".join(wish) for wish in reply[key]]
        for key in ("dropped", "given_up")
        if key in reply
    }
    return head | {key: reply[key] for key in copied if key in reply}


def _warn_if_too_short(reply: dict[str, Any]) -> None:
    from caseplan_host.grounding.flaws import too_short

    steps = zip(map(tuple, reply["steps"]), reply["durations"], strict=True)
    if flaw := too_short([step for step in steps if step[1] is not None]):
        warn(flaw)


def _print_plan(path: Path, reply: dict[str, Any], titled: bool) -> None:
    if titled:
        say(f"; {' '.join(str(path).splitlines())}")
    if reply["status"] == "solved":
        from caseplan_host.pddl.writer import write_number, write_timed_plan

        lines = _steps(reply)
        if reply.get("durations"):
            timed = map(tuple, reply["steps"]), reply["starts"], reply["durations"]
            lines = write_timed_plan(*timed).splitlines()
            _warn_if_too_short(reply)
        for wish in reply.get("dropped", ()):
            why = "no plan was found" if wish in reply["given_up"] else "no plan exists"
            lines.append(f"; dropped {' '.join(map(as_pddl, wish))}: {why} with it")
        say("\n".join([*lines, f"; cost = {write_number(reply['cost'])}"]))
        return
    say(f"; {reply['status']}")
    advice = {
        "unsolvable": "no plan exists",
        "out_of_memory": "the search or the plan outgrew its memory; --arena gives both more",
        "no_plan_found": reply.get("reason", ""),
        "out_of_time": "no plan was found by the deadline",
    }[reply["status"]]
    if reply["status"] != "no_plan_found" and reply.get("reason"):
        advice += "; " + reply["reason"]
    if reply["unreachable"]:
        advice += "; unreachable: " + ", ".join(map(as_pddl, reply["unreachable"]))
    note(f"{path}: {advice}")
