"""The key and the body of a planning case (docs/pack-format.md).

For one goal, the key is Wf and then Wi. The body is a byte that counts the steps of the detailed
case, and then the steps. A ground atom or step is two bytes, and a lifted one a byte and then a
term for each argument.

For a whole job, the key is JOB and its signature. The body is four bytes, Wf, Wi, the order of the
interchangeable objects, and the steps. An atom or a step there is one byte if the pack has
few of them. A job has one level of abstraction, so its steps have no levels.
"""

from caseplan.compat import const
from caseplan.frame import Bytes, Frame, Kernel, Words, inline
from caseplan.memory.record import KEY_LENGTH, field
from caseplan.memory.store import Store
from caseplan.model.workspace import Workspace

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

# The most that a case can hold.
GOAL_STEPS = const(24)
GOAL_ATOMS = const(40)  # in Wf and Wi together

GROUND = const(0x80)  # in an atom's first byte
GAP_BYTE = const(0xFF)  # in place of a step
DEEPEST = const(3)  # level of a step; the main actions are level 0

# The body of a job.
WORKED = const(0)  # on its plan in vain, in sixteenths of the default effort
SLACK = const(1)  # the most comparisons of numbers that have held at the end of its plan
GOALS = const(2)  # atoms in Wf
NEEDS = const(3)  # and in Wi
ATOMS = const(4)
JOB_KEY = const(4)  # bytes
SETTLED = const(254)  # as WORKED: more work would be in vain
PROVED = const(255)  # likewise, and to prove that again takes little
TAUGHT = const(0xFFFF)  # as a job's SAVING: a board could not have found its plan

# A term is a variable's number, or OBJECTS plus an object's, or FRESH plus a bit for each kind of
# object that the next new variable may be.
OBJECTS = const(32)
FRESH = const(0x80)

# What `retrieve` answers, once it has finished.
NOTHING = const(1)
GAPPED = const(2)
HARMFUL = const(3)  # a case without gaps that destroys a fact of the guard
CLEAN = const(4)


class Cases(Frame):
    """The cases for single goals. writing.py has what only learning needs."""

    record: int  # the case last retrieved, or -1
    length: int  # of its steps, which are in `script`
    busy: int  # whether a retrieval is under way. Clear it to abandon that
    backwards: int  # ties go each way in turn, which spreads the work over like objects
    w: Workspace
    store: Store
    script: Words
    # retrieve(cases, fact, guard, gaps): look for a way from `w.state` to `fact` that spares
    # `guard`. `gaps` admits abstract cases. Ask again while it answers RUNNING.
    retrieve: Kernel
    # accepts(cases, data, record, fact): whether the case is retrievable in the state `w.trial`,
    # for `fact`. This defines coverage.
    accepts: "Callable[[Any, bytearray, int, int], bool]"


@inline
def body_of(store: Store, data: Bytes, record: int) -> int:
    """Where a record's key ends, and its count of steps is."""
    return record + store.key_at + field(data, record, KEY_LENGTH)


@inline
def signature_of(store: Store, data: Bytes, record: int) -> int:
    """Of a job."""
    return (
        data[record + store.key_at + 1] << 16
        | data[record + store.key_at + 2] << 8
        | data[record + store.key_at + 3]
    )


@inline
def job_atom(data: Bytes, at: int, wide: int) -> int:
    return data[at] << 8 | data[at + 1] if wide else data[at]


@inline
def job_atoms_end(data: Bytes, body: int, wide: int) -> int:
    return body + ATOMS + (data[body + GOALS] + data[body + NEEDS] << wide)


@inline
def ground_atom(data: Bytes, at: int) -> int:
    return (data[at] ^ GROUND) << 8 | data[at + 1]


@inline
def ground_step(data: Bytes, at: int) -> int:
    return (data[at] & 63) << 8 | data[at + 1]


@inline
def step_schema(data: Bytes, at: int) -> int:
    return data[at] & 63


@inline
def step_level(data: Bytes, at: int) -> int:
    return data[at] >> 6
