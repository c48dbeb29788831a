"""For any interpreter: use the public API, and print every answer.

Standard input is a Python literal: a list of planners, and one of Tetris packs. A planner is a
pack, the options to load it with, and calls, each as [METHOD, ARGUMENTS, OPTIONS]. A line of output
is JSON: the pack's name, the method, and its answer.
"""

import json
import sys

from caseplan import Planner
from caseplan.tetris import Board, Pieces, cells, load

if sys.implementation.name == "micropython":
    from micropython import heap_lock, heap_unlock
else:
    heap_lock = heap_unlock = int

SLICE = 1000


def report(pack, method, answer):
    print(json.dumps([pack.split("/")[-1], method, answer]))


def finish(planner):
    """The result, and how many slices of work it took. None of them may allocate."""
    slices = 1
    heap_lock()
    try:
        while not planner.step(SLICE):
            slices += 1
    finally:
        heap_unlock()
    return dict(planner.result().__dict__, slices=slices)


def call(planner, method, arguments, options):
    try:
        answer = getattr(planner, method)(*arguments, **options)
    except ValueError as error:
        return {"refused": str(error)}
    return finish(planner) if method in ("start", "resume") else {"returned": answer}


def play(pack, rows, moves):
    player, board, pieces = load(pack), Board(rows), Pieces(1)
    for _ in range(moves):
        move = player.choose(board, pieces.draw())
        if move < 0:
            board.clear()
        else:
            report(pack, "play", {"rows": board.play(move), "cells": cells(move)})


planners, players = eval(sys.stdin.read())
for pack, options, calls in planners:
    planner = Planner(pack, **options)
    for each in calls:
        report(pack, each[0], call(planner, *each))
for pack in players:
    play(pack, 20, 150)
    play(pack, 6, 150)
