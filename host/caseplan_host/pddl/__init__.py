"""PDDL in and out.

    reading    syntax, scope, formulas, arithmetic, schemas, derived -> domain, instance
    grounding  translator, quantities, expansion, sequencing, instantiation, mutexes,
               editing, spares -> compiler
    matching   signatures, metrics, goals: problem files against a trained pack
    writer

Only `compile_task` loads the translator, so reading a problem file starts at once.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence

from caseplan_host.pddl.matching import read_problem
from caseplan_host.pddl.signatures import Signature, signature
from caseplan_host.pddl.syntax import Source, read_source
from caseplan_host.pddl.writer import write_problem, write_timed_plan
from caseplan_host.task import Atom, Task

__all__ = [
    "Signature",
    "Source",
    "compile_task",
    "read_problem",
    "read_source",
    "signature",
    "write_problem",
    "write_timed_plan",
]


def compile_task(
    domain: Source,
    samples: Sequence[Source],
    sensed: Iterable[str] = (),
    editable: Iterable[str] = (),
    spares: Mapping[str, int] | None = None,
    fluents: Collection[Atom] | None = None,
) -> Task:
    """Ground a domain over the samples' objects and facts, and so many `spares` of some types.

    `sensed` and `editable` name predicates or functions. To compile a pack's task again, give its
    `fluents`: what it took as constant then stays so.
    """
    from caseplan_host.pddl.compiler import build_task

    return build_task(domain, samples, sensed, editable, spares or {}, fluents)
