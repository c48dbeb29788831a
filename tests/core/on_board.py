"""For any interpreter: use the public API, and print every answer.

Standard input is JSON: a list of [PACK, PROBLEMS] to plan and learn with, and one of Tetris packs.
"""

import json
import sys

from caseplan import Planner
from caseplan.tetris import Board, Pieces, cells, load


def solve(planner, problems):
    for state, goal in problems:
        result = planner.plan(state, goal)
        print(json.dumps([result.status, result.cost, result.expansions, result.steps]))


def plan_and_learn(pack, problems):
    solve(Planner(pack, cases=False), problems)
    planner = Planner(pack, learn=True)
    solve(planner, problems)
    planner.save()
    solve(Planner(pack), problems)


def play(pack, rows, moves):
    player, board, pieces = load(pack), Board(rows), Pieces(1)
    for _ in range(moves):
        move = player.choose(board, pieces.draw())
        if move < 0:
            board.clear()
        else:
            print(json.dumps(["played", board.play(move), cells(move)]))


robots, players = json.loads(sys.stdin.read())
for pack, problems in robots:
    plan_and_learn(pack, problems)
for pack in players:
    play(pack, 20, 150)
    play(pack, 6, 150)
