"""The benchmark's peers: the viper Dellacherie players and the compiled one are one player."""

from pathlib import Path

from caseplan_host.tetris import SHIPPED, games
from tests.core.tetris import replay
from tools.tetris import __main__ as benchmark
from tools.tetris import dellacherie

SCRIPT = """
from dellacherie import Incremental, Rescanning
from replay import Board, turns

for player in (Incremental(), Rescanning()):
    for rows in (6, 20):
        print(turns(player, Board(rows), 4, 500))
"""


def test_the_timed_peers_make_dellacheries_moves(rung, tmp_path):
    script = tmp_path / "peers.py"
    script.write_text(SCRIPT)
    player, expected = games.weighted_player(benchmark.PEERS["Dellacherie"]), []
    for rows in (6, 20):
        played = (games.stretches(player, rows, 7, game, 500) for game in range(4))
        expected.append(str([turn for game in played for log, _ in game for turn in log.tolist()]))
    modules = [Path(dellacherie.__file__), Path(replay.__file__)]
    assert rung("unix64").run(script, modules=modules).splitlines() == expected * 2


def test_endurance_spends_its_moves(capsys):
    benchmark.endurance([SHIPPED], 2500, 250, seed=1)
    counts = [int(line.split()[-2]) for line in capsys.readouterr().out.splitlines()]
    assert 990 < counts[0] < 1000 and all(90 < count <= 100 for count in counts[1:])
    assert len(counts) == 4
