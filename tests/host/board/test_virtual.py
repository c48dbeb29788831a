"""The virtual board, as the real mpremote and a serial terminal see it."""

import json
import subprocess
import sys
import time

import pytest
import serial

from caseplan_host.board import connection, load_board, ports
from caseplan_host.board.connection import connect
from caseplan_host.board.remote import run_on_board
from caseplan_host.errors import InputError
from caseplan_host.toolchain import HeapError, ScriptError

CHATTY = "import time\nwhile True:\n    print('tick')\n    time.sleep(0.02)\n"


def sim(flash):
    command = [sys.executable, "-m", "caseplan_host", "sim", "--flash", flash]
    return subprocess.run(command, capture_output=True, text=True, timeout=60)


def test_files_outlive_the_board_and_the_heap_is_the_boards(start_board, tmp_path):
    first = start_board(tmp_path / "flash")
    first.mpremote("exec", "with open('kept', 'w') as file: file.write('yes')")
    refused = sim(first.flash)
    assert refused.returncode == 2 and "another virtual board" in refused.stderr
    first.stop()
    assert first.process.returncode == 0
    second = start_board(first.flash, "esp32")
    assert second.mpremote("cat", ":kept") == "yes"
    free = int(second.mpremote("exec", "import gc; gc.collect(); print(gc.mem_free())"))
    assert 0.85 < free / load_board("esp32").virtual_heap < 1


def test_another_kind_of_file_is_never_formatted(tmp_path):
    (tmp_path / "thesis.txt").write_text("chapter one")
    refused = sim(tmp_path / "thesis.txt")
    assert refused.returncode == 2 and "not a littlefs image" in refused.stderr
    assert (tmp_path / "thesis.txt").read_text() == "chapter one"


def test_a_damaged_image_is_refused_and_kept(tmp_path):
    image = (bytes(8) + b"littlefs").ljust(40960, b"\1")
    (tmp_path / "flash").write_bytes(image)
    refused = sim(tmp_path / "flash")
    assert refused.returncode == 2 and "is damaged" in refused.stderr
    assert (tmp_path / "flash").read_bytes() == image


def test_ctrl_c_at_power_up_never_leaves_it_without_its_flash(tmp_path):
    slow = "import time; time.sleep(1)\n" + (connection.DEVICE / "virtual_boot.py").read_text()
    (tmp_path / "virtual_boot.py").write_text(slow)
    code = "from caseplan_host import cli; from caseplan_host.board import virtual\n"
    code += "virtual.DEVICE = virtual.Path(); cli.main()"
    command = [sys.executable, "-c", code, "sim", "--flash=flash"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as board:
        try:
            with serial.Serial(board.stdout.readline().strip(), timeout=20) as line:
                time.sleep(0.5)
                line.write(b"\x03")
                line.read_until(b">>> ")
                line.write(b"import os; print('files:', len(os.listdir('/')), 6 * 7)\r")
                assert line.read_until(b" 42").endswith(b"files: 0 42")
        finally:
            board.terminate()


def test_main_runs_after_a_reset_and_ctrl_c_stops_it(virtual_board, tmp_path):
    (tmp_path / "main.py").write_text(CHATTY)
    virtual_board.mpremote("cp", tmp_path / "main.py", ":", "+", "reset")
    with serial.Serial(virtual_board.port, timeout=20) as line:
        assert line.read_until(b"tick\r\n").endswith(b"tick\r\n")
        line.write(b"\x03")
        assert b"KeyboardInterrupt" in line.read_until(b">>> ")
        line.write(b"\x04")
        assert line.read_until(b"tick\r\n").endswith(b"soft reboot\r\ntick\r\n")
    virtual_board.mpremote("exec", "--no-follow", "while True: pass")
    assert virtual_board.mpremote("eval", "6 * 7") == "42\n"


def test_what_is_typed_ahead_outlives_a_soft_reset(virtual_board):
    with serial.Serial(virtual_board.port, timeout=20) as line:
        line.write(b"\x04\x04print(6 * 7)\r")
        heard = line.read_until(b"42\r\n")
        assert heard.endswith(b"42\r\n") and heard.count(b"soft reboot") == 2


def test_ctrl_c_between_two_programs_loses_nothing_and_adds_nothing(virtual_board):
    """No program runs while one is being pasted, so the unix port dies of the signal."""
    banner = b"raw REPL; CTRL-B to exit\r\n>"
    with serial.Serial(virtual_board.port, timeout=20) as line:
        line.write(b"\x01\x05A\x01")
        assert line.read_until(banner + b"R\x01").endswith(b"R\x01")
        assert len(line.read(3)) == 3  # the size of the window, and leave to fill it
        line.write(b"\r\x03\r\x01print(6 * 7)\x04")
        heard = line.read_until(b"\x04\x04>")
        assert heard.endswith(banner + b"OK42\r\n\x04\x04>") and heard.count(banner) == 1


def test_mount_carries_every_byte(virtual_board, tmp_path):
    (tmp_path / "bytes").write_bytes(bytes(range(256)))
    copy = "with open('copy', 'wb') as file: file.write(open('bytes', 'rb').read())"
    virtual_board.mpremote("mount", tmp_path, "exec", copy)
    assert (tmp_path / "copy").read_bytes() == bytes(range(256))


def test_a_script_gets_its_arguments_and_input_as_text(virtual_board, tmp_path):
    script = tmp_path / "echo.py"
    script.write_text("import json, sys\nprint(json.dumps(sys.argv[1:] + list(sys.stdin)))")
    awkward = "'); import os #\\ café \x03\x04"
    lines = [awkward + "\n", "\n", "é" * 500 + "\n", "last"]
    heard = []
    output = run_on_board(virtual_board.port, script, [awkward, 7], "".join(lines), heard.append)
    assert json.loads(output) == [awkward, "7", *lines]
    assert heard == [output.rstrip("\n")]


def test_failures_on_the_board_become_messages(virtual_board):
    with connect(virtual_board.port) as board:
        with pytest.raises(HeapError):
            board.execute("bytearray(1 << 20)")
        with pytest.raises(ScriptError, match="ZeroDivisionError"):
            board.execute("1 / 0")
        with pytest.raises(InputError, match="is busy: close"), connect(virtual_board.port):
            pass
    with pytest.raises(InputError, match="lost the board"), connect(virtual_board.port) as board:
        virtual_board.stop()
        board.execute("pass")


def test_a_main_that_ignores_ctrl_c_is_named(virtual_board, monkeypatch):
    monkeypatch.setattr(connection, "_GREETING_SECONDS", 0.1)
    monkeypatch.setattr(connection, "_POLL_SECONDS", 0.1)
    with serial.Serial(virtual_board.port, timeout=20) as line:
        line.write(b"import micropython as m, time; m.kbd_intr(-1); print(6 * 7); time.sleep(60)\r")
        assert line.read_until(b"\n42").endswith(b"\n42")
    with pytest.raises(InputError, match="lets Ctrl-C through"), connect(virtual_board.port):
        pass


@pytest.mark.parametrize(
    ("plugged", "remedy"), [([], "plug one in"), (["a", "b"], r"\(a, b\): choose one with --port")]
)
def test_no_board_and_several_boards_name_the_remedy(monkeypatch, plugged, remedy):
    monkeypatch.setattr(ports, "usb_ports", lambda: plugged)
    with pytest.raises(InputError, match=remedy), connect(None):
        pass


def test_the_only_board_is_found(virtual_board, monkeypatch):
    monkeypatch.setattr(ports, "usb_ports", lambda: [virtual_board.port])
    with connect(None) as board:
        assert board.call("abs", -3) == 3


def test_a_wrong_port_is_named(tmp_path):
    (tmp_path / "file").touch()
    for port in (tmp_path / "absent", tmp_path / "file"):
        with pytest.raises(InputError, match="no board on"), connect(str(port)):
            pass
