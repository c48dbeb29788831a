"""Both players on every interpreter: the compiled engine's moves, no allocation, any pack."""

import json
import random
from array import array
from pathlib import Path

import pytest

from caseplan.pack import Pack, PackError
from caseplan.tetris import Board, cells, load, nearest
from caseplan_host.tetris import SHIPPED, games, session
from tests.core.tetris import packs, replay

REPLAY = Path(replay.__file__)
I, O = 0, 1  # noqa: E741


def compiled_turns(path, rows, count, max_moves):
    try:
        player = games.player_of(games.read(path))
    except PackError:
        return None
    played = (games.stretches(player, rows, 7, game, max_moves) for game in range(count))
    return [turn for game in played for log, _ in game for turn in log.tolist()]


def core_turns(interpreter, matches):
    lines = "".join(" ".join(map(str, match)) + "\n" for match in matches)
    return [json.loads(line) for line in interpreter.run(REPLAY, stdin=lines).splitlines()]


def test_the_shipped_player_agrees_with_the_compiled_engine(interpreter):
    matches = [(SHIPPED, 20, 1, 3000), (SHIPPED, 10, 2, 3000), (SHIPPED, 6, 30, 1000)]
    expected = [compiled_turns(*match) for match in matches]
    assert sum(turn < 0 for turn in expected[2]) >= 20
    assert core_turns(interpreter, matches) == expected


def damage(sections, dice):
    tag = dice.choice(sorted(sections))
    data = bytearray(sections[tag])
    match dice.randrange(6):
        case 0:
            del sections[tag]
            return sections
        case 1:
            data = data[: dice.randrange(len(data) + 1)] + dice.randbytes(dice.randrange(5))
        case 2:
            data = dice.randbytes(len(data))
        case 3:
            sections[dice.choice([b"NEAR", b"SUMS"])] = data
        case _ if data:
            data[dice.randrange(len(data))] = dice.choice([0, 1, 5, 33, 64, 255])
    return sections | {tag: data}


@pytest.fixture(scope="module")
def fuzzed(tmp_path_factory):
    """Packs with a right checksum: 40 with arbitrary cases, then 160 with wrong contents."""
    dice, folder, matches = random.Random(1), tmp_path_factory.mktemp("fuzz"), []
    for i in range(200):
        sections = (packs.summed_sections if i % 2 else packs.random_nearest_sections)(dice)
        path = packs.write(folder / f"{i}.cpk", sections if i < 40 else damage(sections, dice))
        matches.append((path, dice.choice([4, 10, 20, 20]), 2 if i < 40 else 1, 60))
    return matches, [compiled_turns(*match) for match in matches]


def test_any_pack_is_refused_or_plays_as_on_the_compiled_engine(any_micropython, fuzzed):
    matches, expected = fuzzed
    assert None not in expected[:40] and 60 < expected.count(None) < 150
    assert core_turns(any_micropython, matches) == expected


class Bounded:
    """Refuses the negative index that CPython would wrap, and viper would follow."""

    def __getitem__(self, at):
        assert isinstance(at, slice) or at >= 0
        return super().__getitem__(at)

    def __setitem__(self, at, value):
        assert at >= 0 and value < 1 << 30
        super().__setitem__(at, value)


class BoundedBytes(Bounded, bytearray):
    pass


class BoundedArray(Bounded, array):
    pass


def bounded(value):
    if isinstance(value, bytearray):
        return BoundedBytes(value)
    if isinstance(value, array):
        return BoundedArray(value.typecode, value)
    if isinstance(value, tuple):
        return tuple(map(bounded, value))
    for name, held in getattr(value, "__dict__", {}).items():
        setattr(value, name, bounded(held))
    return value


def test_no_pack_that_loads_leads_a_kernel_out_of_its_buffers(fuzzed):
    for (path, rows, count, max_moves), expected in zip(*fuzzed, strict=True):
        if expected is not None:
            player, board = bounded(load(str(path))), bounded(Board(rows))
            assert replay.turns(player, board, count, max_moves) == expected


def test_the_most_dangerous_boards_stay_inside_the_buffers():
    player, board = bounded(load(str(SHIPPED))), bounded(Board())
    board.fill([0x7FFFF] + [0xFFFFF] * 8 + [0x80000])
    assert [player.choose(board, piece) for piece in range(7)] == [-1] * 7
    board.fill([0xFFFFF] * 9 + [0])
    assert board.play(player.choose(board, I)) == 4


@pytest.mark.parametrize("piece", [-1, 7])
def test_a_piece_that_does_not_exist_is_refused(piece, tmp_path):
    other = packs.write(tmp_path / "a.cpk", packs.nearest_sections([[]] * 7, 1))
    for path in (SHIPPED, other):
        with pytest.raises(ValueError, match="0 to 6"):
            load(str(path)).choose(Board(), piece)


def paper_player(tmp_path, cases_of_o, neighbours):
    sections = packs.nearest_sections([[], cases_of_o, *[[]] * 5], neighbours)
    return load(str(packs.write(tmp_path / "paper.cpk", sections)))


def stacked(*heights):
    board = Board()
    board.fill([(1 << height) - 1 for height in heights])
    return board


def test_the_best_valued_neighbour_is_translated_to_its_window(tmp_path):
    pit = packs.case([2, 0, 0, 2], 0, 1, 10)
    flat = packs.case([0, 0, 0, 0], 0, 0, 5)
    far = packs.case([7, 7, 7, 0], 0, 0, 100)
    board = stacked(3, 3, 3, 3, 3, 3, 1, 1, 3, 0)
    move = paper_player(tmp_path, [far, flat, pit], 1).choose(board, O)
    # The last window, 1 1 3 0, is nearest to `flat`; the one before it, 2 0 0 2, is the pit.
    assert sorted(cells(move)) == [(6, 1), (6, 2), (7, 1), (7, 2)]
    move = paper_player(tmp_path, [far, flat, pit], 3).choose(board, O)
    assert sorted(cells(move)) == [(0, 3), (0, 4), (1, 3), (1, 4)]


def test_retrieval_stops_at_its_deadline_with_the_best_move_so_far(tmp_path, monkeypatch):
    cases = [packs.case([0, 0, 0, 0], 0, 1, 0)] * 16 + [packs.case([0, 0, 0, 0], 0, 0, 9)]
    player, clock = paper_player(tmp_path, cases, 20), iter(range(0, 1000, 10))
    monkeypatch.setattr(nearest, "ticks_us", lambda: next(clock))
    player.timeout_us = 10
    assert cells(player.choose(Board(), O))[0] == (1, 0)
    player.timeout_us = 11
    assert cells(player.choose(Board(), O))[0] == (0, 0)


def test_the_shipped_pack_is_2_kb_of_cases():
    assert Pack(str(SHIPPED)).size(b"CASE") <= 2048 and SHIPPED.stat().st_size <= 2048 + 128


def test_the_whole_heap_is_24_kb_on_32_bits(rung):
    script, arguments = Path(session.__file__), [SHIPPED, 20, 0, 1, 5000, 0, 0]
    assert "\n5000 " in rung("unix32").run(script, arguments, heap=24 * 1024)
