"""The scores of games, and what they say about a player."""

import math
import statistics
from collections.abc import Iterable
from typing import NamedTuple


class Game(NamedTuple):
    """One game's score. If it is not lost, it was stopped."""

    moves: int
    lines: int
    lost: bool


class Summary(NamedTuple):
    """Totals over some games. One game has no standard error."""

    games: int
    lost: int
    moves: int
    lines: int
    mean_lines: float
    standard_error: float | None

    @classmethod
    def of(cls, scores: Iterable[Game]) -> "Summary":
        """Add up one game or more."""
        moves, lines, lost = zip(*scores, strict=True)
        count = len(lines)
        error = statistics.stdev(lines) / math.sqrt(count) if count > 1 else None
        return cls(count, sum(lost), sum(moves), sum(lines), sum(lines) / count, error)

    def __str__(self) -> str:
        if self.standard_error is None:
            ending = "lost" if self.lost else "stopped without a loss"
            return f"{self.lines:,} lines in {self.moves:,} moves, {ending}"
        digits = 1 if self.mean_lines < 1000 else 0
        mean = f"{self.mean_lines:,.{digits}f} +- {self.standard_error:,.{digits}f}"
        text = f"{mean} lines a game over {self.games:,} games"
        if self.lost < self.games:
            text += f", {self.games - self.lost:,} of them stopped without a loss"
        return text
