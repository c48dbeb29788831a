"""Under MicroPython: PACK BAD_PACK. Loading drops the code that read the pack, and harms no one."""

import sys

from caseplan.tetris import Board, load


def refusal():
    try:
        load(sys.argv[2])
    except ValueError as error:
        return error


first = load(sys.argv[1])
assert "caseplan.pack" not in sys.modules and "caseplan.tetris.preparing" not in sys.modules
error = refusal()

from caseplan.pack import PackError  # noqa: E402

second = load(sys.argv[1])
assert isinstance(error, PackError) and isinstance(refusal(), PackError)
print(first.choose(Board(), 2), second.choose(Board(), 2))
