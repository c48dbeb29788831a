"""The memory commands."""

import typer

app = typer.Typer()
