"""The section PROF: how much longer calls would take if each kernel were bytecode."""

import json
import zlib
from collections.abc import Mapping
from typing import NamedTuple

from caseplan.pack import Pack

_UNIT = 10_000


class Share(NamedTuple):
    """Of the time of a call."""

    usual: float
    """For a new job."""
    most: float
    """Of any kind of call, by how much that kind matters."""


UNKNOWN = Share(0.2, 0.2)
"""For a kernel that training has not measured."""


def profile_section(shares: Mapping[str, Share]) -> dict[bytes, bytes]:
    """A board never loads it."""
    whole = {name: [round(part * _UNIT) for part in share] for name, share in shares.items()}
    return {b"PROF": zlib.compress(json.dumps(whole).encode(), 9)}


def read_profile(pack: Pack) -> dict[str, Share]:
    """By the kernels' names. Empty if the pack has none."""
    if not pack.size(b"PROF", True):
        return {}
    try:
        whole = json.loads(zlib.decompressobj().decompress(pack.read(b"PROF"), 1 << 20))
        return {name: Share(usual / _UNIT, most / _UNIT) for name, (usual, most) in whole.items()}
    except (zlib.error, ValueError, TypeError, AttributeError) as error:
        raise pack.damaged("its profile cannot be read") from error
