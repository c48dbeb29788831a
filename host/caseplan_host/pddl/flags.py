"""Facts that the compiler adds. No PDDL name starts with a colon, so they clash with none.

A state that has none of them is an ordinary one, so a program on a board need not know them.
"""

from caseplan_host.task import Atom


def absent(name: str) -> Atom:
    """The problem does not have this object."""
    return (":absent", name)


def undefined(fluent: Atom) -> Atom:
    """This fluent has no value yet. The state gives it as 0."""
    return (f":undefined-{fluent[0]}", *fluent[1:])


def shorthand(number: int) -> Atom:
    """One of the disjunctions in the samples' goals holds."""
    return (f":goal-{number}",)


def is_undefined(atom: Atom) -> bool:
    return atom[0].startswith(":undefined-")


def is_flag(atom: Atom) -> bool:
    return atom[0].startswith(":")
