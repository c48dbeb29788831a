"""How a pack spells its facts and its actions."""

from caseplan.frame import Bytes, Frame, Words
from caseplan.model.workspace import Workspace

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any


class Names(Frame):
    """A fact's id is `salt` plus its number. A negative goal's is -1 minus that."""

    salt: int
    slot_count: int
    found: int  # the fact that was last looked up
    w: Workspace
    slots: Words  # the facts, by the hash of their spelling
    spelling: Bytes  # each name, followed by a space
    starts: Words  # of each name in `spelling`
    words: "list[str]"
    rows: "list[list[str]]"  # for each arity, a step to fill in
    letters: "list[str]"  # pairs of other spellings, as MicroPython's lower() knows only ASCII
    types: "bytearray"  # for each argument of each predicate, a bit per object
    parameters: "bytearray"  # the same for each schema, if the pack has them
    omitted: "bytearray"  # what the domain has and the tables lack: see mistakes.py
    editable: "list[str] | None"  # the predicates and functions that `update()` changes
    never: "list[Any]"  # the goals that no state of this pack holds
    began: "Any"  # when the problem was given, in `ticks_ms`
    timeout_ms: "float | None"
    # These are set if the pack has spare objects: see field/spares.py.
    respell: "Callable[[bytes], bytes] | None"
    fill_in: "Callable[[], None] | None"
    # These are set if the pack has numbers: see readings.py.
    take_numbers: "Callable[[Any, bool], Any] | None"  # reads them, and returns the other items
    settle_numbers: "Callable[[], None] | None"
    number_facts: "Callable[[Any, Any], list[int]] | None"  # the tests that an item stands for


def words_in(n: Names, item: "Any") -> "list[str]":
    """The names in a string or a tuple, as the pack spells them. Raises TypeError for all else."""
    text = (item if isinstance(item, str) else " ".join(item)).lower()
    for i in range(0, len(n.letters) - 1, 2):
        text = text.replace(n.letters[i], n.letters[i + 1])
    return text.replace("(", " ").replace(")", " ").split() or [""]
