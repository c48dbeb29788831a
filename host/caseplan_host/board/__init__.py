"""Boards: what they are, how to reach one, and a virtual one."""

from caseplan_host.board.catalog import Board, board_names, load_board

__all__ = ["Board", "board_names", "load_board"]
