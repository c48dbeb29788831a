"""Frames: records whose fields a kernel reads as cheaply as its own variables (docs/core.md).

A frame is declared as a class with annotations and nothing else. On CPython it is an ordinary
object. For MicroPython the build step makes it a list of its objects, headed by an array of its
numbers and addresses, and turns each `frame.field` into an index. A field is one of:

    int                  a number below 2**30 in size
    Bytes, Words, Ints   a buffer of 8, 16 or 32 bits. It is set at load and never again
    a Frame, a Kernel    likewise set at load
    anything else        an object that kernels do not touch; so is any field that may be None
"""

from caseplan.compat import array, const, micropython, ptr8, ptr32

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, TypeVar

    _F = TypeVar("_F")
    Bytes = bytearray
    Words = array[int]
    Ints = array[int]
    Kernel = Callable[..., Any]
AS_WRITTEN = True  # the build step leaves this part out
if AS_WRITTEN:  # noqa: SIM102
    if not TYPE_CHECKING:
        Bytes = Words = Ints = Kernel = object

# The build step sets these.
WIDE = const(0)  # 1 where an address takes two slots
LINKS = const(0)  # 0 if kernels are not machine code

_links = array("i", bytes(4 * LINKS))  # the kernels that other kernels call


class Frame:
    """Numbers start as 0, and all else as None."""

    def __init__(self) -> None:
        for base in reversed(type(self).__mro__):
            for name, kind in vars(base).get("__annotations__", {}).items():
                setattr(self, name, 0 if kind is int else None)


def kernel(function: "_F") -> "_F":
    """Marks a function to be machine code. It handles integers, buffers and frames only."""
    return function


def inline(function: "_F") -> "_F":
    """Marks a one-line function to be written out where it is used, arguments and all."""
    return function


def new_frame(objects: int, slots: int) -> "list[Any]":
    """What the build step puts in place of `SomeFrame()`."""
    frame: list[Any] = [None] * objects
    numbers = frame[0] = array("i", bytes(4 * slots))
    if LINKS:
        _note(numbers, 0, numbers)
        _note_address(numbers, 1 + WIDE, _links)
        _note(numbers, 2 + 2 * WIDE, frame)
    return frame


def bind_field(frame: "list[Any]", index: int, slot: int, identity: int, value: "Any") -> None:
    """What the build step puts in place of `frame.field = value`, for kernels to find it."""
    frame[index] = value
    if type(value) is list:
        value = value[0]
    if identity:
        _note(frame[0], identity, value)
    if slot:
        _note_address(frame[0], slot, value)


def link_kernel(slot: int, function: object) -> None:
    """What the build step puts after a kernel that others call."""
    _note(_links, slot, function)


@micropython.viper
def frame_of(slots: ptr32):  # noqa: ANN201
    """A kernel is given a frame's numbers. One that is left as bytecode finds the rest by this."""
    identity = slots[2 + 2 * WIDE]
    if WIDE:
        identity |= slots[5] << 32
    frame = identity if int(1) else ""  # noqa: RUF046, UP018
    return frame


@micropython.viper
def _note(slots: ptr32, slot: int, value: object):  # noqa: ANN202
    # Viper gives a conditional the type of its last branch. id() would lose the address's top bit.
    identity = value if int(1) else 0  # noqa: RUF046, UP018
    slots[slot] = identity
    if WIDE:
        slots[slot + 1] = identity >> 32  # pyright: ignore[reportOperatorIssue]


@micropython.viper
def _note_address(slots: ptr32, slot: int, contents: ptr8):  # noqa: ANN202
    slots[slot] = int(contents)
    if WIDE:
        slots[slot + 1] = int(contents) >> 32
