"""`caseplan tetris play`, wherever it plays."""

import json
import re
import shutil
from pathlib import Path

import pytest

from caseplan import pack, saving
from caseplan_host.shipping.uploading import upload
from caseplan_host.tetris import SHIPPED


def turns(path):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


def test_the_shipped_pack_clears_8000_lines_a_game_on_10x10(tetris):
    report = json.loads(tetris("play", "--height", 10, "--games", 200, "--json"))
    assert report["games"] == report["lost"] == 200
    assert report["mean_lines"] == report["lines"] / 200 > 8000


def test_a_game_that_would_not_end_is_stopped_and_says_so(tetris):
    assert "in 1,000,000 moves, stopped without a loss" in tetris("play")
    assert "--max-moves" in tetris.stderr


def test_a_trace_replays_to_the_reported_score(tetris):
    report = json.loads(tetris("play", "--height=6", "--games=5", "--json", "--trace=trace"))
    filled, lines, game = set(), 0, 0
    for turn in turns("trace"):
        assert turn["game"] == game and turn["piece"] in "IOTSZLJ"
        piece = {tuple(cell) for cell in turn["cells"]}
        if not piece:
            filled, game = set(), game + 1
            continue
        assert len(piece) == 4 and all(0 <= x < 10 and 0 <= y < 6 for x, y in piece)
        assert not any((x, above) in filled for x, y in piece for above in range(y, 6))
        assert any(y == 0 or (x, y - 1) in filled for x, y in piece)
        filled |= piece
        full = [y for y in range(6) if all((x, y) in filled for x in range(10))]
        filled = {(x, y - sum(row < y for row in full)) for x, y in filled if y not in full}
        lines += len(full)
    assert (game, lines, len(turns("trace")) - 5) == (5, report["lines"], report["moves"])


def test_every_place_plays_the_same_games(tetris, virtual_board):
    upload(SHIPPED, virtual_board.port)
    games = ("play", "--height=6", "--games=4", "--max-moves=150", "--seed=70000", "--json")
    here = json.loads(tetris(*games, "--trace=here"))
    assert 0 < here["lost"] < 4
    for place in ("--heap=64KB", "--board=esp32", f"--port={virtual_board.port}"):
        there = json.loads(tetris(*games, place, "--trace=there"))
        assert there["runtime"].startswith("micropython 1.")
        assert there == here | {"runtime": there["runtime"]} and turns("there") == turns("here")


def test_watching_draws_the_board_that_was_played(tetris):
    lines = json.loads(tetris("play", "--watch", "--speed=9999", "--max-moves=30", "--json"))[
        "lines"
    ]
    frames = re.sub(r"\x1b\[[?0-9;]*[a-zA-Z]", "", tetris.stderr).split("+--------------------+")
    assert len(frames) > 150 and "moves 30" in frames[-2] and f"lines {lines}" in frames[-2]
    assert lines > 0 and frames[-2].count("[]") == 4 * 30 - 10 * lines


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("missing.cpk", "missing.cpk: No such file"),
        ("planning.cpk", "is not a Tetris pack"),
        ("cut.cpk --heap 64KB", "is damaged"),
        ("--height 21", "--height"),
        ("--games 0", "--games"),
        ("--seed -1", "--seed"),
        ("--heap 4KB", "too small"),
        ("--heap 64KB --board pico", "only one of"),
        ("--timeout-us 50", "for the paper's player"),
        ("own.cpk --trace own.cpk", "would lose"),
        ("--trace own.cpk", "would be lost"),
        ("--trace nowhere/trace", "no folder"),
        ("missing.cpk --trace own.cpk", "No such file"),
    ],
)
def test_bad_requests_are_named_and_lose_nothing(tetris, arguments, message):
    own = Path(shutil.copy(SHIPPED, "own.cpk"))
    Path("cut.cpk").write_bytes(own.read_bytes()[:-1])
    saving.write("planning.cpk", pack.PLANNING, {})
    assert message in tetris("play", *arguments.split(), status=2)
    assert own.read_bytes() == SHIPPED.read_bytes()
