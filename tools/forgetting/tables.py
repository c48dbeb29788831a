"""Lines of the reports."""

from collections.abc import Iterator, Sequence


def table(header: Sequence[str], *rows: Sequence[str]) -> Iterator[str]:
    """A Markdown table, and a blank line."""
    yield f"| {' | '.join(header)} |"
    yield "|---" * len(header) + "|"
    yield from (f"| {' | '.join(row)} |" for row in rows)
    yield ""
