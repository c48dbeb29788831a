"""From a unified-planning `Problem` to PDDL that means the same."""

import warnings
from collections.abc import Sequence

from unified_planning.engines import CompilationKind
from unified_planning.engines.compilers.usertype_fluents_remover import UsertypeFluentsRemover
from unified_planning.exceptions import UPException
from unified_planning.io import PDDLWriter
from unified_planning.model import Problem, ProblemKind
from unified_planning.model.problem_kind_versioning import LATEST_PROBLEM_KIND_VERSION
from unified_planning.plans import ActionInstance

from caseplan_host.errors import InputError
from caseplan_host.pddl import Source
from caseplan_host.pddl.writer import GAP
from caseplan_host.unified.bounds import close_durations, guard_bounds

_FEATURES = """
    ACTION_BASED FLAT_TYPING HIERARCHICAL_TYPING
    NEGATIVE_CONDITIONS DISJUNCTIVE_CONDITIONS EQUALITIES EXISTENTIAL_CONDITIONS
    UNIVERSAL_CONDITIONS CONDITIONAL_EFFECTS FORALL_EFFECTS
    STATIC_FLUENTS_IN_BOOLEAN_ASSIGNMENTS FLUENTS_IN_BOOLEAN_ASSIGNMENTS
    OBJECT_FLUENTS STATIC_FLUENTS_IN_OBJECT_ASSIGNMENTS FLUENTS_IN_OBJECT_ASSIGNMENTS
    SIMPLE_NUMERIC_PLANNING GENERAL_NUMERIC_PLANNING INT_FLUENTS REAL_FLUENTS BOUNDED_TYPES
    INCREASE_EFFECTS DECREASE_EFFECTS UNDEFINED_INITIAL_NUMERIC
    STATIC_FLUENTS_IN_NUMERIC_ASSIGNMENTS FLUENTS_IN_NUMERIC_ASSIGNMENTS
    TIMED_EFFECTS INCREASE_CONTINUOUS_EFFECTS DECREASE_CONTINUOUS_EFFECTS
    CONTINUOUS_TIME DURATION_INEQUALITIES INT_TYPE_DURATIONS REAL_TYPE_DURATIONS
    STATIC_FLUENTS_IN_DURATIONS FLUENTS_IN_DURATIONS
    PLAN_LENGTH MAKESPAN FINAL_VALUE ACTIONS_COST STATIC_FLUENTS_IN_ACTIONS_COST
    FLUENTS_IN_ACTIONS_COST INT_NUMBERS_IN_ACTIONS_COST REAL_NUMBERS_IN_ACTIONS_COST
"""


def supported_kind() -> ProblemKind:
    """The features that a problem may have."""
    return ProblemKind(_FEATURES.split(), LATEST_PROBLEM_KIND_VERSION)


class Written:
    """A problem as PDDL, and the way back from a step to its action."""

    def __init__(self, problem: object, domain_name: str | None = None) -> None:
        if not isinstance(problem, Problem):
            raise InputError(f"expected a unified-planning Problem, not {type(problem).__name__}")
        self.original = problem
        title = problem.name or "the problem"
        kind = problem.kind
        if others := kind.features - supported_kind().features:
            raise InputError(f"{title} has what caseplan lacks: {', '.join(sorted(others))}")
        try:
            if kind.has_object_fluents():
                removal = CompilationKind.USERTYPE_FLUENTS_REMOVING
                remover = UsertypeFluentsRemover()
                remover.skip_checks = True
                plain = remover.compile(problem, removal).problem
            else:
                plain = problem.clone()
            assert isinstance(plain, Problem)
            plain.name = domain_name or problem.name or "model"
            self.narrowed = close_durations(plain, problem.epsilon or GAP)
            guard_bounds(plain)
            with warnings.catch_warnings():
                warnings.filterwarnings("error", "The PDDL printer cannot exactly")
                self._writer = PDDLWriter(plain, rewrite_bool_assignments=True)
                self.domain = Source(f"{title} (domain)", self._writer.get_domain())
                self.problem = Source(f"{title} (problem)", self._writer.get_problem())
        except (UPException, UserWarning) as error:
            raise InputError(f"{title}: {error}") from error

    def action(self, step: Sequence[str]) -> ActionInstance:
        """A step of a plan, in the original problem's terms."""
        action, *objects = (self._writer.get_item_named(word).name for word in step)  # pyright: ignore[reportAttributeAccessIssue]
        return ActionInstance(self.original.action(action), [*map(self.original.object, objects)])


def write_samples(problems: Sequence[object]) -> list[Source]:
    """The domain that the problems share, and then each of them."""
    first = Written(problems[0])
    model = first.original
    others = [Written(each, model.name or "model") for each in problems[1:]]
    for number, other in enumerate(others, 1):
        sample = other.original
        if set(sample.actions) != set(model.actions) or set(sample.fluents) != set(model.fluents):
            raise InputError(f"sample {number} has other actions or fluents than the model")
        if sample.quality_metrics != model.quality_metrics:
            raise InputError(f"sample {number} has other costs than the model")
    return [first.domain, first.problem, *(other.problem for other in others)]
