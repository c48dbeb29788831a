"""An empty pack with routes, for one of the small worlds."""

from caseplan.pack import PLANNING, Pack
from caseplan.saving import write
from caseplan_host import grounding, packs, pddl
from caseplan_host.training.untrained import write_untrained


def routed(path, world, sensed):
    domain, sample = pddl.Source("domain.pddl", world[0]), pddl.Source("sample.pddl", world[1])
    task = grounding.compile_task(domain, [sample], sensed)
    write_untrained(task, path)
    write(str(path), PLANNING, packs.host_section(domain, [sample], task), Pack(str(path)))
    return path
