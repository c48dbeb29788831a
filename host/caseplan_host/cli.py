"""The `caseplan` command. Its subcommands import what is slow to load only when they run."""

import gc
import sys
import warnings
from functools import cache

import typer

from caseplan.pack import PackError
from caseplan_host.commands import board, explaining, field, memory, planning, shipping, tetris
from caseplan_host.errors import InputError, InputWarning
from caseplan_host.terminal import note

app = typer.Typer(
    help="A case-based planner for microcontrollers.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for _commands in (planning, explaining, field, memory, board, shipping):
    app.add_typer(_commands.app)
app.add_typer(tetris.app, name="tetris")


def main() -> None:
    """Run a command. The exit status is 0 when done, 1 for no plan and 2 for bad input."""
    gc.set_threshold(100_000)  # or collecting takes a fifth of the time
    once = cache(note)  # a command may read one file several times
    warnings.showwarning = lambda message, *_: once(f"warning: {message}")
    warnings.simplefilter("always", InputWarning)
    try:
        app(prog_name="caseplan")
    except (InputError, PackError) as error:
        note(f"error: {error}")
        sys.exit(2)
    except OSError as error:
        note(f"error: {error.filename}: {error.strerror}" if error.filename else f"error: {error}")
        sys.exit(2)
