"""Nothing that is given to mpy-cross may meet a known fault of its emitters."""

from pathlib import Path

import pytest

from caseplan_host.board import board_names, load_board
from caseplan_host.toolchain import ScriptError, mpy
from tools.emitters import faults

ROOT = Path(__file__).parents[2]
SCRIPT = """
import micropython
from micropython import const
BASE = const(200)
FAR = const(BASE * 11)
@micropython.viper
def kernel(buffer, a: int) -> int:
    p = ptr8(buffer)
    {}
buffer = bytearray(4096)
buffer[255] = buffer[256] = buffer[2200] = 7
print(kernel(buffer, 1))
"""


def found(body):
    return faults("kernel.py", SCRIPT.format(body).encode())


@pytest.mark.parametrize("arch", sorted({load_board(name).arch for name in board_names()}))
def test_the_core_and_the_firmware_meet_no_fault(arch):
    programs = {path.name: path.read_bytes() for path in (ROOT / "firmware").glob("*.py")}
    sources = mpy.core_sources(arch) | programs
    assert any(b"@micropython.viper" in source for source in sources.values())
    assert [fault for module in sources.items() for fault in faults(*module)] == []


@pytest.mark.parametrize(
    "body",
    ["return p[256]", "p[FAR] = 1", "p[BASE + 56] += 1", "return p[-1]", "return -a", "a &= ~p[0]"],
)
def test_a_fault_is_found_with_its_line(body):
    assert [fault.split()[0] for fault in found(body)] == ["kernel.py:9:"]


@pytest.mark.parametrize(
    "body", ["return p[255]", "return p[FAR + a]", "return a & ~BASE", "return 0 if not a else -1"]
)
def test_what_compiles_well_passes(body):
    assert found(body) == []


@pytest.mark.parametrize(
    ("arch", "near", "far"), [("xtensawin", "255", "256"), ("rv32imc", "256", "FAR")]
)
def test_the_fault_of_a_far_index_is_real_and_a_local_avoids_it(rung, tmp_path, arch, near, far):
    def run(body):
        (tmp_path / "kernel.py").write_text(SCRIPT.format(body))
        try:
            return rung(arch).run(tmp_path / "kernel.py").strip()
        except ScriptError:
            return "crashed"

    load = "return ptr8(buffer)[{}]".format
    assert run(load(near)) == run(f"a = {far}; {load('a')}") == "7"
    assert run(load(far)) != "7", "mpy-cross has been mended: the rule can go"
