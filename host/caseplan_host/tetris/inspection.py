"""A Tetris pack's player and memory, in readable form."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from caseplan.tetris import load
from caseplan.tetris.summed import SummedPlayer
from caseplan_host.packs.buffers import buffers


def describe(path: Path) -> dict[str, Any]:
    """All that `caseplan inspect` shows, ready for JSON."""
    player = load(str(path))
    summed = isinstance(player, SummedPlayer)
    used = len(player.cases)
    return {
        "player": "summed" if summed else "paper",
        "cases": used if summed else used // 4,
        "used": used,
        "file_bytes": path.stat().st_size,
        "bytes": {"cases": used, "working": sum(buffers(player).values()) - used},
    }


def lines(facts: dict[str, Any]) -> Iterator[str]:
    """The description as text."""
    yield f"Player     Tetris, {facts['player']}"
    yield f"Cases      {facts['cases']:,} in {facts['used']:,} bytes"
    yield "Memory     in bytes, all allocated at load; the code comes on top"
    for name, size in facts["bytes"].items():
        yield f"  {name:9}{size:8,}"
