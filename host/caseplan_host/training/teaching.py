"""Teaching a pack a job: finding as good a plan as this computer can, and storing it."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from caseplan import Planner
from caseplan.cases.layout import JOB_KEY, PROVED, SETTLED, WORKED
from caseplan.model.strategy import BRANCH_AND_BOUND, LOCAL_SEARCH, NOVELTY
from caseplan.pack import PLANNING, Pack
from caseplan.planner import MOST_ARENA
from caseplan.saving import write
from caseplan_host.packs import spell_events, spell_goal, spell_scene, spell_state
from caseplan_host.packs.records import records
from caseplan_host.packs.solve import Scene
from caseplan_host.task import Atom, Problem
from caseplan_host.training.evaluation import Evaluator, Outcome

_ROUND = 2_000_000  # work, between reports of progress
_QUICK = 100_000
_IDLE = 3  # times in a row that the passes may run out of ideas


def strongest(path: Path, copy: Path, problem: Problem | None = None) -> Evaluator:
    """A copy of the pack with every pass and the largest arena, on the map of `problem`."""
    pack = Pack(str(path), PLANNING)
    efforts = pack.read_words(b"EFRT", True)
    changed = {}
    if efforts:
        efforts[2] |= NOVELTY | BRANCH_AND_BOUND | LOCAL_SEARCH
        changed = {b"EFRT": efforts}
    write(str(copy), PLANNING, changed, pack)
    if problem and problem.edits is not None:
        planner = Planner(str(copy), cases=False)
        planner.update(None)
        planner.update(spell_scene(problem)["update"])
        planner.save()
    return Evaluator(copy, jobs=True, arena=MOST_ARENA, bound=problem.bound if problem else ())


def work_hard(
    evaluator: Evaluator,
    problem: Problem,
    work: int,
    advance: Callable[[int], None] = lambda _: None,
) -> Outcome:
    """The best that about `work` finds for the problem's first alternative."""
    outcome = evaluator.attempt(problem, _ROUND, effort=1, patient=True)
    idle, patience = 0, min(work, 16 * _ROUND)
    work -= outcome.work
    while work > 0 and outcome.proof_words is None and not outcome.refusal and idle < _IDLE:
        before, (outcome, done) = outcome.cost, evaluator.go_on(_ROUND)
        idle = idle + done if outcome.cost == before else 0
        outcome = replace(outcome, work=outcome.work + _ROUND)
        work -= _ROUND
        advance(_ROUND)
    if outcome.cost and outcome.proof_words is None:
        # A search that fills its arena goes on in other ways, which may do better.
        other = evaluator.in_own_arena.attempt(problem, patience, effort=1)
        return other if other.cost and other.cost < outcome.cost else outcome
    return outcome


def store_job(planner: Planner, problem: Problem, steps: Sequence[Atom], worked: int) -> bool:
    """Teach a learning planner, and say how much work has gone into the plan, as a record does."""
    with Scene(planner, spell_scene(problem)):
        kept = planner.teach(
            spell_state(problem), spell_goal(problem, 0), steps, spell_events(problem)
        )
    recall, store = planner.parts.cycle.finder.recall, planner.parts.store
    at = 0
    for record in records(store) if kept and recall else ():
        if recall and record.job == f"{recall.jobs.signature:06x}":
            at += store.key_at + JOB_KEY + WORKED
            store.data[at] = max(store.data[at], worked)
            break
        at += record.size(store.probes)
    return kept


def credit(outcome: Outcome) -> int:
    """The `worked` of a plan from `work_hard`."""
    return PROVED if outcome.proof_words is not None and outcome.work < _QUICK else SETTLED


def alternative(problem: Problem, number: int) -> Problem:
    """The problem with only that alternative of its goal."""
    return replace(problem, goals=problem.goals[number:][:1], bounds=problem.bounds[number:][:1])
