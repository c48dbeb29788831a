"""The host side of caseplan: compile, train, prune, simulate and upload.

The names here are its public ones: see docs/training.md.
"""

from caseplan_host.api import Training, register_engine, train
from caseplan_host.errors import InputError, InputWarning

__all__ = ["InputError", "InputWarning", "Training", "register_engine", "train"]
