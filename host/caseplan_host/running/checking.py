"""Checking a plan file against a problem file, by the PDDL that a pack keeps."""

from pathlib import Path

from caseplan_host.errors import InputError
from caseplan_host.grounding.validation import Validator
from caseplan_host.packs import PlanningPack
from caseplan_host.packs.numbers import spell_bound
from caseplan_host.pddl import read_source
from caseplan_host.pddl.domain import read_domain
from caseplan_host.pddl.instance import read_instance
from caseplan_host.pddl.plans import Step, read_plan
from caseplan_host.task import Atom


def check_plan(pack: PlanningPack, problem: Path, plan: Path) -> tuple[list[Step], str | None]:
    """The steps, and the first thing that is wrong with them."""
    domain = read_domain(pack.domain, pack.samples)
    instance = read_instance(read_source(problem), domain.vocabulary)
    steps = read_plan(read_source(plan), domain, instance)
    return steps, Validator(domain, instance, pack.signature.ignored, spell_bound).fault(steps)


def read_valid_plan(pack: PlanningPack, problem: Path, plan: Path) -> list[Atom]:
    """The steps in the order in which they start. Raises InputError unless they solve it."""
    steps, fault = check_plan(pack, problem, plan)
    if fault:
        raise InputError(f"{plan}: {fault}")
    return [step.name for step in sorted(steps, key=lambda step: step.start or 0)]
