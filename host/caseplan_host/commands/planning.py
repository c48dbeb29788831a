"""The planning commands."""

import typer

app = typer.Typer()
