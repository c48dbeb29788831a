"""The self-test of an upload: the board must do with a pack exactly what the host does."""

import json
from pathlib import Path

from caseplan.pack import TETRIS, Pack
from caseplan_host.board.connection import DEVICE, Connection
from caseplan_host.board.device.selftest import exercise
from caseplan_host.board.remote import run_script
from caseplan_host.errors import InputError


class SelfTest:
    """A short job for one pack, and its outcome on the host. `loaded` is the planner or player."""

    def __init__(self, pack: Path, learn: bool) -> None:
        self.learns = learn
        self._request = {}
        if Pack(str(pack)).kind != TETRIS:
            from caseplan_host import packs

            state, goal = packs.load(pack).sample()
            self._request = {"state": state, "goal": goal, "learn": learn}
        self.loaded, self._outcome, _ = exercise(str(pack), self._request)

    def run(self, board: Connection, pack: str, library: str) -> str:
        """Test the `pack` on the board with the core in `library`, and say how it went."""
        board.reset()
        request = json.dumps(self._request, ensure_ascii=False)
        printed = run_script(board, DEVICE / "selftest.py", [pack, library], request)
        outcome, us, free = json.loads(printed.splitlines()[-1])
        if outcome != self._outcome:
            raise InputError(
                "the self-test failed: the board's answer differs from the host's. "
                "Install stock firmware with `caseplan flash`, and try again"
            )
        return f"{outcome[0]} in {us / 1000:.1f} ms, with {free:,} bytes of heap free"
