"""The error and the warning that a user can put right."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_listener: ContextVar[Callable[[str], None]] = ContextVar("listener", default=lambda _: None)


class InputError(Exception):
    """Bad input or a missing prerequisite. The command prints the message and exits with 2."""


class InputWarning(UserWarning):
    """Input that was accepted, but may not do what was meant. The command prints it once."""


def warn(message: str) -> None:
    _listener.get()(message)
    warnings.warn(message, InputWarning, stacklevel=2)


@contextmanager
def listening(listener: Callable[[str], None]) -> Iterator[None]:
    """Also give each warning to `listener`, whatever Python's filters do with it."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)
