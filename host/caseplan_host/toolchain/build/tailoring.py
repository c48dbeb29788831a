"""What a core can be made to suit. It runs every pack all the same, with the same answers."""

from typing import NamedTuple


class Tailoring(NamedTuple):
    """With `modules`, a core also does without its functions' names and its line numbers."""

    modules: tuple[str, ...] = ()
    """Those that planning with the pack loads. They become one file."""
    learning: tuple[str, ...] = ()
    """And those that learning adds become another."""
    cold: tuple[str, ...] = ()
    """The kernels that are left as bytecode."""
    machine_code_first: bool = False
    """Whether all of it must be loaded before any table is, as on an ESP32."""
    counted: bool = False
    """Whether each kernel counts what it does: see counting.py."""


GENERAL = Tailoring()
