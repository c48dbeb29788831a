"""The `build` command."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from caseplan_host.terminal import say

app = typer.Typer()


@app.command()
def build(
    board: Annotated[str, typer.Option(help="As for flash, or sim for the virtual board.")],
    output: Annotated[
        Path, typer.Option("--output", "-o", help="A new folder, or an earlier build.")
    ],
) -> None:
    """Compile the core for a board, to install with mip or to freeze into a firmware."""
    from caseplan_host import shipping

    shipping.build(board, output)
    for part in ("planning", "tetris"):
        package = shlex.quote((output / part / "package.json").as_posix())
        say(f"To install {part}: mpremote mip install {package}")
    say(f"To freeze: include({(output / 'frozen/manifest.py').resolve().as_posix()!r})")
