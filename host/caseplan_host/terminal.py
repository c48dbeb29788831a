"""Writing to the terminal. Results go to standard output, everything else to standard error."""

import contextlib
import os
import sys
from collections.abc import Callable, Iterator
from typing import TextIO


def printable(text: str) -> str:
    """Spell out control characters, so that a name from a file cannot drive the terminal."""
    return "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)


def as_pddl(goal: str) -> str:
    """A goal that is spelled as `Planner.plan` takes it."""
    return f"(not ({goal[4:]}))" if goal.startswith("not ") else f"({goal})"


def say(text: str = "") -> None:
    """Print a result."""
    _print(text, sys.stdout)


def note(text: str = "") -> None:
    """Print progress or an error."""
    _print(text, sys.stderr)


@contextlib.contextmanager
def progress_bar(title: str, total: int) -> Iterator[Callable[[int], None]]:
    """Show a bar on a terminal, and give the function that moves it on."""
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task(escape(printable(title)), total=total)
        yield lambda more: bar.advance(task, more)


def _print(text: str, stream: TextIO | None) -> None:
    if stream is None:  # it was closed before the command began
        return
    try:
        print(printable(text), file=stream, flush=True)
    except OSError as error:
        with open(os.devnull, "wb") as nowhere:  # or the flush at exit would fail again
            os.dup2(nowhere.fileno(), stream.fileno())
        # A reader that has seen enough, such as `head`, is no reason to leave files unwritten.
        if not isinstance(error, BrokenPipeError):
            raise
