"""From PDDL as it is read to a ground task, and problems and plans checked against that.

Only `compile_task` loads the translator, so reading a problem file starts at once.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence

from caseplan_host.grounding.matching import read_problem
from caseplan_host.grounding.signatures import Signature, signature
from caseplan_host.pddl import Source
from caseplan_host.task import Atom, Task

__all__ = ["Signature", "compile_task", "read_problem", "signature"]


def compile_task(
    domain: Source,
    samples: Sequence[Source],
    sensed: Iterable[str] = (),
    editable: Iterable[str] = (),
    spares: Mapping[str, int] | None = None,
    fluents: Collection[Atom] | None = None,
    timed: Iterable[str] = (),
    sequential: bool = False,
) -> Task:
    """Ground a domain over the samples' objects and facts, and so many `spares` of some types.

    `sensed` and `editable` name predicates or functions, and `timed` those that events change.
    To compile a pack's task again, give its
    `fluents`: what it took as constant then stays so.
    """
    from caseplan_host.grounding.compiler import build_task

    return build_task(domain, samples, sensed, editable, spares or {}, fluents, timed, sequential)
