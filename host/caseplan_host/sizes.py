"""Byte sizes as people type them."""

import re
from fractions import Fraction

from caseplan_host.errors import InputError

_SIZE = re.compile(r"([0-9]{1,12}(?:\.[0-9]{1,2})?)\s*(?:([km])i?)?(?:b|bytes?)?", re.IGNORECASE)
_UNITS = {"": 1, "k": 1024, "m": 1024 * 1024}


def parse_size(text: str) -> int:
    """Read `4096`, `4k`, `4 KB`, `4KiB` or `1.5MB`. A KB is 1,024 bytes."""
    match = _SIZE.fullmatch(text.strip())
    if match:
        size = Fraction(match[1]) * _UNITS[(match[2] or "").lower()]
        if size >= 1 and (match[2] or size.denominator == 1):
            return int(size)
    raise InputError(f"{text!r} is not a size: write a positive one such as 4096, 4k or 4KB")
