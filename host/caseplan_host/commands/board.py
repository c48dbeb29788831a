"""The board commands."""

import typer

app = typer.Typer()
