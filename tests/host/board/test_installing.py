"""`caseplan build`, with the real mpremote and with MicroPython's own tools for freezing."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import mpy_cross
import pytest
from typer.testing import CliRunner

from caseplan import Planner
from caseplan.tetris import Board, load
from caseplan_host.board import load_board
from caseplan_host.cli import app
from caseplan_host.errors import InputError
from caseplan_host.shipping import build, mip
from caseplan_host.shipping.parts import ROOT as INIT
from caseplan_host.shipping.uploading import upload
from caseplan_host.tetris import SHIPPED
from caseplan_host.toolchain import mpy
from tools.interpreters import debian

ROOT = Path(__file__).parents[3]
MANUAL = (ROOT / "docs/boards.md").read_text(encoding="utf-8").split("## Other ways")[1]
PROBLEM = (
    ["cart-at dock", "battery full", "at box1 stores", "open stores-door"],
    ["carrying box1"],
)
PLAN = f"""
from caseplan import Planner
planner = Planner("cart.cpk", learn=True)
print(planner.plan(*{PROBLEM}).steps, planner.save())
"""
PLAY = "from caseplan.tetris import Board, load; print(load('tetris.cpk').choose(Board(), 3))"
TRY = "try:\n {}\nexcept ImportError as error:\n print('refused:', error)".format


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("built")
    for board in ("sim", "pico", "esp32"):
        build(board, folder / board)
    return folder


def test_the_manual_installs_a_planner_that_upload_replaces(
    virtual_board, trained, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    pack = Path(shutil.copy(trained("cart"), tmp_path))
    commands = "".join(re.findall("```sh\n(.*?)```", MANUAL, re.S))
    for line in commands.replace("--board pico", "--board sim").splitlines():
        program, *arguments = shlex.split(line)
        if program == "mpremote":
            virtual_board.mpremote(*arguments)
        else:
            assert CliRunner().invoke(app, arguments, catch_exceptions=False).exit_code == 0
    steps = Planner(str(pack), learn=True).plan(*PROBLEM).steps
    assert steps and virtual_board.mpremote("exec", PLAN).strip() == f"{steps} True"
    assert "refused" in virtual_board.mpremote("exec", TRY(PLAY))
    upload(pack, virtual_board.port, discard_cases=True)
    assert not re.search(r"\.py\b", virtual_board.mpremote("ls", ":/lib/caseplan"))


def test_tetris_installs_without_the_planner(virtual_board, built):
    folder = built / "sim/tetris"
    virtual_board.mpremote("mip", "install", folder / "package.json")
    played = virtual_board.mpremote("cp", folder / "tetris.cpk", ":", "+", "exec", PLAY)
    assert int(played.split()[-1]) == load(str(SHIPPED)).choose(Board(), 3)
    assert "refused" in virtual_board.mpremote("exec", TRY("from caseplan import Planner"))

    (stale := built / "pack.py").write_text("print('the old one')")
    refusal = virtual_board.mpremote("cp", stale, ":/lib/caseplan/", "+", "soft-reset")
    refusal += virtual_board.mpremote("exec", TRY(PLAY))
    assert "mpremote rm -r :/lib/caseplan`" in refusal and "the old one" not in refusal


def test_a_build_for_another_board_is_refused_by_name(virtual_board, built):
    virtual_board.mpremote("mip", "install", built / "esp32/tetris/package.json")
    refusal = virtual_board.mpremote("exec", TRY(PLAY))
    assert re.search(r"refused: .* for --board esp32 .* not for this \w+ with 1\.\d+", refusal)


@pytest.mark.parametrize(
    ("arch", "abi", "accepted"),
    [
        ("armv6m", 0x1306, True),
        ("armv6m", 0x1206, False),  # MicroPython 1.22
        ("armv7m", 0x1F06, True),  # a Pico 2 says armv7emsp
        ("armv7m", 0x1306, False),
        ("xtensawin", 0x2B06, True),
        ("rv32imc", 0x22F06, True),  # with a flag for an extension of the instruction set
        ("rv32imc", 0x0306, False),  # 1.23, which has no machine code for an ESP32-C3
    ],
)
def test_which_firmware_is_accepted(monkeypatch, tmp_path, arch, abi, accepted):
    monkeypatch.setattr(sys.implementation, "_mpy", abi, raising=False)
    checks = mip.files({INIT: b"passed = True"}, "any", arch)[INIT]
    names = {"__path__": tmp_path}
    exec(TRY(f"exec({checks!r})"), names)
    assert ("passed" in names) == accepted


@pytest.fixture
def freeze(rung, tmp_path):
    """Returns the C that MicroPython's build makes of a manifest."""
    rung("rv32imc")  # which is built from the same source
    source = debian.micropython_source()
    (tmp_path / "genhdr").mkdir()
    (tmp_path / "genhdr/qstrdefs.preprocessed.h").write_text(
        "QCFG(BYTES_IN_LEN, 1)\nQCFG(BYTES_IN_HASH, 2)\n"
    )
    # makemanifest.py insists on a compiler, though it has nothing to compile.
    environment = os.environ | {"MICROPY_MPYCROSS": mpy_cross.mpy_cross}

    def run(manifest, folder):
        (folder / "mine.py").write_text(manifest)
        output = tmp_path / "frozen.c"
        output.unlink(missing_ok=True)
        command = [sys.executable, "-B", source / "tools/makemanifest.py", "-o", output]
        command += ["-b", tmp_path, "-v", f"MPY_DIR={source}", "-v", f"PORT_DIR={tmp_path}"]
        command += ["-v", f"MPY_LIB_DIR={source}/lib/micropython-lib", folder / "mine.py"]
        done = subprocess.run(command, env=environment, capture_output=True, text=True)
        return done.stderr + done.stdout if done.returncode else output.read_text()

    return run


def frozen_names(code):
    return set(re.findall(r'^    "(caseplan/.*)\\0"', code, re.M))


@pytest.mark.parametrize("board", ["pico", "esp32"])
def test_every_frozen_kernel_is_aligned_to_four_bytes(freeze, built, board):
    code = freeze(f"include('{board}/frozen/manifest.py')", built)
    assert frozen_names(code) == set(mpy.core_sources(load_board(board).arch))
    kernels = re.findall(r"fun_data_\w+\[\d+\] __attribute__.*", code)
    assert len(kernels) > 20 and all("aligned (4)" in kernel for kernel in kernels)


def test_the_parts_freeze_apart(freeze, built):
    (line,) = re.findall("```python\n(.*?)```", MANUAL, re.S)
    for part, manifest in (("planning", line), ("tetris", line.replace("tetris", "planning"))):
        listed = json.loads((built / "pico" / part / "package.json").read_text())["urls"]
        assert frozen_names(freeze(manifest, built)) == {
            p.replace(".mpy", ".py") for p, _ in listed
        }


def test_only_an_earlier_build_is_written_over(tmp_path):
    mine = tmp_path / "tetris/package.json"
    mine.parent.mkdir()
    mine.write_text("mine")
    for target in (tmp_path, mine):
        with pytest.raises(InputError, match="name another"):
            build("pico", target)
    assert mine.read_text() == "mine"
    build("pico", tmp_path / "out")
    (notes := tmp_path / "out/tetris/notes.md").write_text("mine")
    build("esp32", tmp_path / "out")
    assert notes.exists() and "xtensawin" in (tmp_path / "out/frozen/manifest.py").read_text()
