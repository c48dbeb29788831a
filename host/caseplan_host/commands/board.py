"""The board commands: `flash`, `upload`, `pull` and `sim`."""

from pathlib import Path
from typing import Annotated

import typer

from caseplan_host.errors import InputError
from caseplan_host.terminal import note, say

app = typer.Typer()

Port = Annotated[
    str | None, typer.Option(help="The board's serial port. Default: the only one plugged in.")
]


@app.command()
def flash(
    board: Annotated[
        str | None,
        typer.Option(help="pico, pico-w, pico2, pico2-w, esp32, esp32-s3 or esp32-c3."),
    ] = None,
    port: Port = None,
    firmware: Annotated[
        Path | None, typer.Option(help="A .uf2 or .bin file to use instead of a download.")
    ] = None,
    erase: Annotated[bool, typer.Option("--erase", help="Erase the board's files too.")] = False,
    yes: Annotated[bool, typer.Option("--yes", help="Go ahead without asking.")] = False,
) -> None:
    """Put MicroPython on a board. Asks before it changes anything."""
    from caseplan_host.board import flashing

    job = flashing.prepare(board, port, firmware, erase)
    note(job.warning)
    if not yes and not _confirmed():
        raise InputError("nothing was changed: answer yes, or pass --yes")
    job.run()
    say(f"MicroPython is on the {job.board.title}. Next: caseplan upload PACK")


def _confirmed() -> bool:
    try:
        return typer.confirm("Go ahead?", default=False, err=True)
    except typer.Abort:
        return False


@app.command()
def upload(
    pack: Annotated[Path, typer.Argument(help="A pack, or `tetris` for the bundled player.")],
    port: Port = None,
    main: Annotated[
        str | None,
        typer.Option(help="Also install main.py: service, cart, tetris, or a file of your own."),
    ] = None,
    replace_main: Annotated[
        bool, typer.Option("--replace-main", help="Overwrite the board's main.py with --main.")
    ] = False,
    discard_cases: Annotated[
        bool, typer.Option("--discard-cases", help="Overwrite cases that the board has learned.")
    ] = False,
    keep_cases: Annotated[
        bool, typer.Option("--keep-cases", help="Carry the board's cases over into this pack.")
    ] = False,
) -> None:
    """Put the core and a pack on a board, and test them there."""
    from caseplan_host.shipping import uploading

    if pack == Path("tetris") and not pack.is_file():
        from caseplan_host.tetris import SHIPPED

        pack = SHIPPED
    say(uploading.upload(pack, port, main, replace_main, discard_cases, keep_cases))


@app.command()
def pull(
    pack: Annotated[
        Path | None,
        typer.Argument(help="The pack, by its file name on the board. Default: the only one."),
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Where to write it. Default: PACK.")
    ] = None,
    port: Port = None,
    force: Annotated[
        bool, typer.Option("--force", help="Overwrite a file that the board's pack is not from.")
    ] = False,
) -> None:
    """Fetch a pack from a board, with the cases that it has learned."""
    from caseplan_host.board import pulling

    say(pulling.pull(pack, output, port, force))


@app.command()
def sim(
    flash: Annotated[Path, typer.Option(help="The flash memory: a file, made if it is missing.")],
    board: Annotated[str, typer.Option(help="Whose heap and flash size to give it.")] = "pico",
) -> None:
    """Run a virtual board. Prints its serial port, then runs until it is stopped."""
    import contextlib
    import signal
    import sys

    from caseplan_host.board import load_board

    if sys.platform == "win32":
        raise InputError("the virtual board needs Linux or macOS: on Windows, run it inside WSL")
    from caseplan_host.board import virtual

    def announce(port: str) -> None:
        say(port)
        note(f"A virtual board is on {port}. Use it from another terminal; Ctrl-C stops it.")

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with contextlib.suppress(KeyboardInterrupt):
        virtual.serve(flash, load_board(board), announce)
