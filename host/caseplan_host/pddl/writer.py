"""Writing a problem as a complete PDDL file, for other planners and validators."""

from collections import defaultdict
from collections.abc import Sequence

from caseplan_host.pddl.domain import TOTAL_COST
from caseplan_host.pddl.syntax import bracketed
from caseplan_host.task import Literal, Problem, Task


def write_problem(task: Task, problem: Problem) -> str:
    """The problem with the task's objects, constant facts and costs."""
    vocabulary = task.vocabulary
    by_type: dict[str, list[str]] = defaultdict(list)
    for name, kind in task.declared.items():
        if name not in vocabulary.constants:
            by_type[kind].append(name)
    untyped = by_type.pop("object", [])
    objects = [f"{' '.join(names)} - {kind}" for kind, names in sorted(by_type.items())]
    objects += [" ".join(untyped)] * bool(untyped)

    init = [bracketed(fact) for fact in (*problem.state, *sorted(task.constant_facts))]
    init += [
        f"(= {bracketed(term)} {price.value})"
        for term, price in task.prices.items()
        if price.value is not None
    ]
    metric = ""
    if TOTAL_COST in vocabulary.functions:
        init.append(f"(= ({TOTAL_COST}) 0)")
        metric = f"\n  (:metric minimize ({TOTAL_COST}))"

    alternatives = problem.goals or ([problem.impossible] if problem.impossible else [])
    goals = [_conjunction(literals) for literals in alternatives]
    goal = goals[0] if len(goals) == 1 else bracketed(["or", *goals])
    return (
        f"(define (problem {problem.name})\n  (:domain {vocabulary.domain})\n"
        f"{_section(':objects', objects)}{_section(':init', init)}  (:goal {goal}){metric})\n"
    )


def _section(keyword: str, lines: Sequence[str]) -> str:
    return f"  ({keyword}" + "".join(f"\n    {line}" for line in lines) + ")\n"


def _conjunction(literals: Sequence[Literal]) -> str:
    parts = [bracketed(atom) if value else f"(not {bracketed(atom)})" for atom, value in literals]
    return bracketed(["and", *parts])
