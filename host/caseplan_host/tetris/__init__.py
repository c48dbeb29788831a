"""Tetris on the host: the compiled engine, training, forgetting and profiles."""

from pathlib import Path

SHIPPED = Path(__file__).with_name("tetris.cpk")
"""The pack that `caseplan tetris train -o tetris.cpk` makes."""
