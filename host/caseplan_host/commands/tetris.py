"""The tetris commands."""

import typer

app = typer.Typer()
