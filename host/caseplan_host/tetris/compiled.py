"""What the compiled Tetris code is built with: decorators, pointers and random numbers.

Kernels index raw pointers, as viper does in the core, because numba tests each index into an array
for a negative value. Nothing checks bounds, so what they read has passed the core's loader first.
"""

# ruff: noqa: ANN401

import functools
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

import caseplan.tetris

LANES = 32

Array = NDArray[Any]
Pointer = Any
_F = TypeVar("_F", bound=Callable[..., Any])
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "_nrt": False}
_INLINED: dict[str, Any] = dict(forceinline=True, no_cpython_wrapper=True, no_cfunc_wrapper=True)


@functools.cache
def _digest() -> str:
    core = sorted(Path(caseplan.tetris.__file__).parent.glob("*.py"))
    host = (path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
    sources = [*(path.read_bytes() for path in core), *(s for s in host if b"@kernel" in s)]
    return f"{zlib.crc32(b''.join(sources)):08x}"


def entry(function: _F) -> _F:
    """Compile a function that Python calls with arrays. The machine code is cached on disk."""
    # numba notices a change to the function's own file, but none to the kernels that it calls.
    function.__qualname__ += "_" + _digest()
    return cast("_F", numba.njit(**_OPTIONS, cache=True, nogil=True)(function))


def kernel(function: _F) -> _F:
    """Compile a function that only other compiled code calls."""
    return cast("_F", numba.njit(**_OPTIONS, **_INLINED)(function))


def _count_ones(_typing: object, _bits: object) -> object:
    return types.int64(types.int64), lambda _c, builder, _s, args: builder.ctpop(args[0])


def _bit_length(_typing: object, _bits: object) -> object:
    def emit(_context: Any, builder: Any, _signature: Any, args: Any) -> object:
        return builder.sub(ir.IntType(64)(64), builder.ctlz(args[0], ir.IntType(1)(0)))

    return types.int64(types.int64), emit


def _raw(_typing: object, array: Any) -> object:
    def emit(context: Any, builder: Any, _signature: Any, args: Any) -> object:
        return context.make_array(array)(context, builder, args[0]).data

    return (types.CPointer(array.dtype)(array), emit) if array.layout == "C" else None


def _scratch(_typing: object, count: Any, kind: Any) -> object:
    if not isinstance(count, types.IntegerLiteral):
        return None

    def emit(context: Any, builder: Any, _signature: Any, _args: Any) -> object:
        item = context.get_data_type(kind.dtype)
        return cgutils.alloca_once(builder, item, size=count.literal_value)

    return types.CPointer(kind.dtype)(count, kind), emit


def _offset(_typing: object, pointer: Any, _items: object) -> object:
    return pointer(pointer, types.int64), lambda _c, builder, _s, a: builder.gep(a[0], [a[1]])


def _add_lanes(_typing: object, target: Any, source: Any) -> object:
    def emit(_context: Any, builder: Any, _signature: Any, args: Any) -> object:
        vector = ir.VectorType(ir.FloatType(), LANES)
        pointers = [builder.bitcast(pointer, vector.as_pointer()) for pointer in args]
        total = builder.fadd(*(builder.load(p, align=4, typ=vector) for p in pointers))
        builder.store(total, pointers[0], align=4)

    return types.void(target, source), emit


count_ones = cast("Callable[[int], int]", intrinsic(_count_ones))
bit_length = cast("Callable[[int], int]", intrinsic(_bit_length))
raw = cast("Callable[[Array], Pointer]", intrinsic(_raw))
"""The address of an array, which someone else must keep alive."""
scratch = cast("Callable[[int, type], Pointer]", intrinsic(prefer_literal=True)(_scratch))
"""A constant number of items on the stack, not yet set."""
offset = cast("Callable[[Pointer, int], Pointer]", intrinsic(_offset))
"""The address so many items further on."""
add_lanes = cast("Callable[[Pointer, Pointer], None]", intrinsic(_add_lanes))
"""Add LANES 32-bit floats to as many others, as one vector."""


@kernel
def clip(value: int, low: int, high: int) -> int:
    """`value`, or the nearer of the two limits if it is outside them."""
    return min(max(value, low), high)


def training_dice(seed: int) -> Array:
    """The state for `uniform`. Games that are scored draw from another generator altogether."""
    return np.random.SeedSequence(seed).generate_state(1, np.uint64)


@kernel
def uniform(dice: Pointer) -> float:
    """A number in [0, 1), by SplitMix64."""
    dice[0] += np.uint64(0x9E3779B97F4A7C15)
    mixed = dice[0]
    mixed = (mixed ^ mixed >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ mixed >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return np.int64(mixed >> np.uint64(11)) * 2.0**-53


@kernel
def below(dice: Pointer, count: int) -> int:
    """A whole number in [0, count)."""
    return int(uniform(dice) * count)
