"""Tetris packs with arbitrary contents, built from the layout that docs/pack-format.md states."""

import math
import struct

from caseplan import pack, saving
from caseplan.tetris.layout import TABLES
from caseplan.tetris.pieces import FIRST, SHAPES


def summed_sections(dice):
    """Random windows, settings and cases, the extreme values among them."""
    windows, count = b"", 769
    for table in TABLES:
        ends = [sorted(dice.choices(range(values), k=2)) for values in table]
        windows += bytes(end for pair in ends for end in pair)
        count += math.prod(high - low + 1 for low, high in ends)
    values = dice.choice([range(256), (0, 255), (0,), (255,), range(120, 136)])
    care = dice.choices([0, 1, 20, 60, 255], k=16)
    enough = dice.choices([0, 1400, 1536, 1700, 65535], k=7)
    return {
        b"SUMS": struct.pack("<B16B7H", dice.randint(1, 4), *care, *enough) + windows,
        b"CASE": bytes(dice.choices(values, k=count)),
    }


def case(heights, turn, shift, value, usage=0):
    """One of the paper's cases."""
    pattern = sum(height << 3 * (3 - i) for i, height in enumerate(heights))
    return struct.pack("<HBB", pattern << 4 | turn << 2 | shift, value + 128, usage)


def nearest_sections(by_piece, neighbours, penalty=0, distrust=0):
    counts = [len(cases) for cases in by_piece]
    return {
        b"NEAR": struct.pack("<3B7H", neighbours, penalty, distrust, *counts),
        b"CASE": b"".join(b"".join(cases) for cases in by_piece),
    }


def random_nearest_sections(dice):
    """Random cases, with duplicates and ties, and with pieces that have none."""

    def random_case(piece):
        turn = dice.randrange(FIRST[piece + 1] - FIRST[piece])
        shift = dice.randrange(5 - SHAPES[FIRST[piece] + turn << 4])
        heights = dice.choices(range(dice.choice([1, 3, 8])), k=4)
        return case(heights, turn, shift, dice.choice([-128, -3, 0, 5, 127]), dice.randrange(256))

    by_piece = [[random_case(p) for _ in range(dice.choice([0, 1, 17, 40]))] for p in range(7)]
    return nearest_sections(by_piece, dice.choice([1, 2, 20, 32]), *dice.choices([0, 4, 255], k=2))


def write(path, sections):
    saving.write(str(path), pack.TETRIS, sections)
    return path
