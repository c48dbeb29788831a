"""The error that a user can put right."""


class InputError(Exception):
    """Bad input or a missing prerequisite. The command prints the message and exits with 2."""
