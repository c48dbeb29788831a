"""Checks that many tables need."""

from caseplan.frame import Words

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def below(values: "Any", limit: int) -> bool:
    return not values or max(values) < limit


def rows(table: Words, count: int, limit: int, longest: int = 0xFFFF) -> bool:
    """Whether `table` is `count` lists of numbers below `limit`."""
    if len(table) <= count or table[0] != count + 1 or table[count] > len(table):
        return False
    view = memoryview(table)
    start = count + 1
    for end in view[1 : count + 1]:
        if not start <= end <= start + longest:
            return False
        start = end
    return below(view[count + 1 :], limit)


def split_rows(table: Words) -> "list[Words]":
    """Empty if it is no table of rows."""
    sound = table and table[0] and rows(table, table[0] - 1, 0x10000)
    return [table[table[i] : table[i + 1]] for i in range(table[0] - 1 if sound else 0)]
