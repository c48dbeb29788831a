"""Putting a function in place of one of the core's, under whatever name the build step gave it."""

import sys


def substitute(original: object, replacement: object) -> None:
    """Make the core's loaded modules call `replacement` wherever they called `original`."""
    found = [
        (module, name)
        for title, module in sys.modules.items()
        if title.startswith("caseplan.")
        for name, value in module.__dict__.items()
        if value is original
    ]
    assert found, "the core does not call that function by name"
    for module, name in found:
        setattr(module, name, replacement)
