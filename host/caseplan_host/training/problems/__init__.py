"""Training problems that resemble a task's samples, made with no knowledge of the domain."""

from caseplan_host.training.problems.generator import Generator

__all__ = ["Generator"]
