"""What `caseplan explain` has to say of one problem."""

import tempfile
from collections.abc import Iterator
from fractions import Fraction
from itertools import accumulate
from math import prod
from pathlib import Path
from typing import Any

from caseplan import Planner
from caseplan_host import grounding, pddl
from caseplan_host.errors import InputError
from caseplan_host.explaining.invariants import Invariants, lack
from caseplan_host.explaining.purposes import purposes
from caseplan_host.explaining.remedies import Doctor, Remedy
from caseplan_host.explaining.sources import SEARCH, Source, Tracer
from caseplan_host.explaining.viewing import as_seen
from caseplan_host.packs import solve
from caseplan_host.packs.files import PlanningPack
from caseplan_host.packs.named import Tables
from caseplan_host.packs.records import records
from caseplan_host.pddl.arithmetic import plain
from caseplan_host.pddl.syntax import bracketed
from caseplan_host.pddl.writer import write_number
from caseplan_host.running.answering import Run, answers, requests
from caseplan_host.running.inspection import describe_case, title
from caseplan_host.task import Problem
from caseplan_host.terminal import as_pddl
from caseplan_host.training.untrained import write_untrained

_MOST_CONSTANT_FACTS = 2500  # that one predicate may have, if it is to be tried as changing


def explain(pack: PlanningPack, path: Path) -> dict[str, Any]:
    """All of it, ready for JSON."""
    problem = pack.read_problem(path)
    (reply,) = answers(pack.path, [problem], Run())
    invariants = Invariants(as_seen(pack.task, problem))
    broken = invariants.broken(set(problem.state))
    at_odds = []
    if not broken and len(problem.goals) == 1:
        at_odds = invariants.broken({atom for atom, true in problem.goals[0] if true}, "goal")
    facts = {
        "problem": str(path),
        "status": reply["status"],
        "broken": broken + at_odds,
    }
    if reply["status"] == "solved":
        return facts | _of_plan(pack, problem, reply)
    return facts | _of_failure(pack, path, problem, reply, bool(at_odds))


def _of_plan(pack: PlanningPack, problem: Problem, reply: dict[str, Any]) -> dict[str, Any]:
    # Planning is repeatable, so the plan is made again with an observer.
    planner = Planner(str(pack.path))
    tracer = Tracer(planner)
    sources: list[Source] = [SEARCH] * len(reply["steps"])
    beaten = False
    for request in () if reply.get("past_arena") else requests(problem):
        scene = {key: request.pop(key) for key in ("update", "bind") if key in request}
        with solve.Scene(planner, scene):
            if solve.answer(planner, request)["steps"] == reply["steps"]:
                sources, beaten = tracer.sources() if reply["steps"] else ([], False)
                break
    store = planner.parts.store
    stored = records(store)
    offsets = accumulate((case.size(store.probes) for case in stored), initial=0)
    by_offset = dict(zip(offsets, stored, strict=False))
    used = list(dict.fromkeys(source for source in sources if isinstance(source, int)))
    whys = purposes(as_seen(pack.task, problem), problem, reply["steps"])
    steps = [
        {
            "step": bracketed(step),
            "goals": list(why.goals),
            "gives": why.gives,
            "to": None if why.to is None else why.to + 1,
            "source": "case" if isinstance(source, int) else source,
            "case": used.index(source) + 1 if isinstance(source, int) else None,
        }
        for step, why, source in zip(reply["steps"], whys, sources, strict=True)
    ]
    for step, start, duration in zip(
        steps, reply.get("starts", ()), reply.get("durations", ()), strict=False
    ):
        step |= {"start": float(start), "duration": float(duration or 0)}
    cost = plain(Fraction(reply["cost"]))
    return {
        "cost": cost if isinstance(cost, int) else float(cost),
        "steps": steps,
        "cases": [describe_case(Tables(planner), by_offset[offset]) for offset in used],
        "recalled": reply.get("recalled"),
        "optimal": reply.get("optimal", False),
        "cases_beaten": beaten,
        "dropped": [" ".join(map(as_pddl, wish)) for wish in reply.get("dropped", ())],
    }


def _of_failure(
    pack: PlanningPack, path: Path, problem: Problem, reply: dict[str, Any], at_odds: bool
) -> dict[str, Any]:
    doctor = Doctor(pack.path, pack.task, problem)
    remedies: list[tuple[Remedy, str]] = []
    late = reply.get("reason", "").startswith("(")  # which names the step
    if not (at_odds or late):  # or else no sound state would help
        remedies = [(each, "") for each in doctor.outside()] or _with_other_constants(pack, path)
        if not remedies or len(remedies[0][0].changes) > 1:
            remedies += [(each, "") for each in doctor.inside()]
    groups = dict.fromkeys(c.fills for each, _ in remedies[:1] for c in each.changes if c.fills)
    return {
        "reason": reply.get("reason", ""),
        "unreachable": list(map(as_pddl, reply["unreachable"])),
        "missing": list(map(lack, groups)),
        "remedies": [
            {"changes": list(map(str, each.changes)), "smallest": each.smallest, "constant": name}
            for each, name in remedies
        ],
        "goals_to_drop": doctor.goals_to_drop(),
    }


def _with_other_constants(pack: PlanningPack, path: Path) -> list[tuple[Remedy, str]]:
    # The pack has no action that its constants rule out. So compile again, with one of them open.
    task, source = pack.task, pddl.read_source(path)
    names = sorted(task.constant.difference(pack.editable))
    sizes = {name: prod(map(len, task.predicates[name])) for name in names}
    for name in sorted(sizes, key=sizes.__getitem__):
        if sizes[name] > _MOST_CONSTANT_FACTS:
            break
        with tempfile.TemporaryDirectory() as scratch:
            try:
                wider = grounding.compile_task(
                    pack.domain,
                    pack.samples,
                    [*pack.sensed, name],
                    pack.editable,
                    pack.spares,
                    timed=task.timed,
                )
                problem = grounding.read_problem(source, grounding.signature(wider))
                write_untrained(wider, Path(scratch, "wider.cpk"))
            except InputError:  # too large
                continue
            if found := Doctor(Path(scratch, "wider.cpk"), wider, problem).outside():
                return [(each, name) for each in found]
    return []


def lines(facts: dict[str, Any]) -> Iterator[str]:
    """The explanation as text."""
    if facts["status"] == "solved":
        cost = write_number(Fraction(str(facts["cost"])))
        yield f"solved: {len(facts['steps'])} steps, cost {cost}"
    else:
        yield ": ".join(filter(None, (facts["status"], facts["reason"])))
    for sentence in facts["broken"]:
        yield f"broken invariant: {sentence}"
    yield from _plan_lines(facts) if facts["status"] == "solved" else _failure_lines(facts)


def _plan_lines(facts: dict[str, Any]) -> Iterator[str]:
    rows = []
    for number, step in enumerate(facts["steps"], 1):
        goals = " ".join(step["goals"])
        why = f"for {goals or 'a later step'}: gives {step['gives']} to step {step['to']}"
        if not step["to"]:
            why = f"meets {goals}" if goals else "no goal is seen to need it"
        source = f"case {step['case']}" if step["case"] else step["source"]
        times = (
            f"{step['start']:g} to {step['start'] + step['duration']:g}: "
            if "start" in step
            else ""
        )
        rows.append((str(number), times + step["step"], source, why))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for number, step, source, why in rows:
        yield f"{number:>{widths[0]}}  {step:{widths[1]}}  {source:{widths[2]}}  {why}"
    if not rows:
        yield "the goal already holds"
    if facts["dropped"]:
        yield f"dropped wishes: {', '.join(facts['dropped'])}"
    if facts["cases_beaten"]:
        yield "the cases gave a plan too, but search found a cheaper one"
    for number, case in enumerate(facts["cases"], 1):
        what = title(case) if case["job"] else case["form"]
        yield f"\ncase {number}: {what}, {case['uses']} uses"
        for label, part in (("Wi", "wi"), ("do", "steps"), ("Wf", "wf")):
            yield f"  {label} {' '.join(case[part])}"


def _failure_lines(facts: dict[str, Any]) -> Iterator[str]:
    if facts["unreachable"]:
        yield f"out of reach: {' '.join(facts['unreachable'])}"
    yield from facts["missing"]
    for remedy in facts["remedies"]:
        name = remedy["constant"]
        yield (
            f"solvable if {' and '.join(remedy['changes'])}"
            + "; fewer changes may do" * (not remedy["smallest"])
            + f"; the pack takes {name} as constant, so train with --sensed {name}" * bool(name)
        )
    if dropped := facts["goals_to_drop"]:
        yield f"solvable without the goal{'s' * (len(dropped) > 1)} {' '.join(dropped)}"
    elif not facts["remedies"]:
        yield "no small change to the state or the goal was found to help"
