"""Making a planner learn. It comes last, so that its code fills the holes that loading has left."""

from caseplan.model.strategy import GOALS_LEARNED, GROUND_GOALS, JOBS_ONLY, LIFTED_GOALS
from caseplan.parts import Assembly

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from caseplan.cases.writing import Writer
    from caseplan.learn.learner import Learner
    from caseplan.pack import Pack


def learning(a: Assembly, pack: "Pack") -> "Iterator[None]":
    """A feature, as in features.py."""
    from caseplan.learn.learner import load_learner

    lifted = a.strategy.kind == LIFTED_GOALS
    load_writer = load_goal_learner = None
    kind = JOBS_ONLY if a.strategy.passes & GOALS_LEARNED else a.strategy.kind
    if kind == LIFTED_GOALS:
        from caseplan.cases.write_lifted import load_lifted_writer as load_writer
    elif kind == GROUND_GOALS:
        from caseplan.cases.write_ground import load_ground_writer as load_writer
    if load_writer:
        from caseplan.learn.goals import load_goal_learner
    yield
    f = a.cycle.finder
    assert f.recall
    writer: Writer | None = load_writer(a.cases, pack) if load_writer and a.cases else None
    lr: Learner
    lr, a.save = load_learner(f.recall, a.cases, lifted, writer.longest if writer else 0, pack)
    a.cycle.learner = lr
    lr.keeper.keeps = bool(a.cases and not writer)
    if writer and load_goal_learner:
        lr.goals = load_goal_learner(writer, lr.probes, a.search, f.elimination)
    if a.routes:
        from caseplan.routes.skeleton import take_main_actions

        lr.jobs.reachability = a.routes.first_plan.reachability
        lr.jobs.take_main_actions = take_main_actions
