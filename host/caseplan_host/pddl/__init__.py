"""Reading and writing PDDL. A domain and an instance are as their files have them."""

from caseplan_host.pddl.syntax import Source, read_source
from caseplan_host.pddl.writer import write_problem, write_timed_plan

__all__ = ["Source", "read_source", "write_problem", "write_timed_plan"]
