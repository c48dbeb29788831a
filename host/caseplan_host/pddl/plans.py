"""Reading a plan file, with or without times."""

import re
from fractions import Fraction
from typing import NamedTuple

from caseplan_host.errors import InputError
from caseplan_host.pddl.domain import Domain
from caseplan_host.pddl.instance import Instance
from caseplan_host.pddl.syntax import Source, canonical, unknown
from caseplan_host.pddl.universe import Universe
from caseplan_host.task import Atom

_NUMBER = r"([-+]?(?:\d{1,100}\.?\d{0,100}|\.\d{1,100})(?:[eE][-+]?\d\d?)?)"
_STEP = re.compile(
    rf"(?:{_NUMBER}\s*:\s*)?\(([^()]*[^()\s][^()]*)\)\s*(?:\[\s*(?:D:)?{_NUMBER}[^\]]*\]\)?)?"
)


class Step(NamedTuple):
    name: Atom
    start: Fraction | None = None
    duration: Fraction | None = None


def read_plan(source: Source, domain: Domain, instance: Instance) -> list[Step]:
    """The steps in the file's order. Either all have a start, or none has."""
    schemas = {schema.name: schema for schema in domain.schemas}
    universe = Universe(domain.vocabulary, instance.objects)
    steps: list[Step] = []
    for number, line in enumerate(source.text.splitlines(), 1):
        if not (line := line.replace("; C:", " C:").partition(";")[0].strip()):
            continue
        place = f"{source.name}:{number}"
        if not (found := _STEP.fullmatch(line)):
            raise InputError(f"{place}: expected one step, such as (move a b)")
        head, *objects = name = tuple(map(canonical, found[2].split()))
        if head not in schemas:
            raise InputError(f"{place}: {unknown('action', head, schemas)}")
        parameters = schemas[head].parameters
        if len(objects) != len(parameters):
            raise InputError(
                f"{place}: {head} takes {len(parameters)} arguments, not {len(objects)}"
            )
        for each, parameter in zip(objects, parameters, strict=True):
            if each not in instance.objects:
                raise InputError(f"{place}: {unknown('object', each, instance.objects)}")
            if not universe.admits(parameter.type, each):
                raise InputError(f"{place}: {each} has the wrong type for {parameter.name}")
        start, duration = (Fraction(text) if text else None for text in (found[1], found[3]))
        if steps and (start is None) != (steps[0].start is None):
            raise InputError(f"{place}: give every step a time, or none")
        steps.append(Step(name, start, duration))
    return steps
