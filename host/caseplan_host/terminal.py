"""Writing to the terminal. Results go to standard output, everything else to standard error."""

import sys


def printable(text: str) -> str:
    """Spell out control characters, so that a name from a file cannot drive the terminal."""
    return "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)


def say(text: str = "") -> None:
    """Print a result."""
    print(printable(text), flush=True)


def note(text: str = "") -> None:
    """Print progress or an error."""
    print(printable(text), file=sys.stderr, flush=True)
