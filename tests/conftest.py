"""Fixtures for every test: the interpreters that the core runs on, and the benchmark problems."""

import os
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
import serial
from filelock import FileLock

from caseplan_host.shipping.uploading import upload
from caseplan_host.toolchain import Interpreter, ScriptError, micropython
from tools import interpreters

TESTS = Path(__file__).parent
TIMEOUT = 300
MICROPYTHONS = {"unix64": micropython, **interpreters.INTERPRETERS}
USUAL_MICROPYTHONS = ["unix64", "unix32", "armv6m"]  # the others run only the tests that name them
UNIX_ONLY = re.compile(r"No module named '(fcntl|pty|resource|termios|tty)'")
SLOW_FIXTURES = {"trained", "start_board", "ipc"}
NO_IPC = "the IPC problems, which a clone does not bring, are not in"


@dataclass(frozen=True)
class Rung:
    """An interpreter for scripts. `micropython` is None for CPython, which has no heap cap."""

    name: str
    micropython: Interpreter | None

    def run(self, script, args=(), heap=None, stdin="", modules=()):
        """Return what `script` prints. It can import the core, and `modules` by their names."""
        if self.micropython:
            return self.micropython.run(script, args, heap, stdin, modules, TIMEOUT)
        folders = [str(module.parent) for module in modules] + [os.environ.get("PYTHONPATH", "")]
        done = subprocess.run(
            [sys.executable, "-P", script, *map(str, args)],
            env={**os.environ, "PYTHONPATH": os.pathsep.join(filter(None, folders))},
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            timeout=TIMEOUT,
        )
        if done.returncode:
            raise ScriptError(f"{script.name} failed", done.stdout, done.stderr)
        return done.stdout

    def run_tests(self, file, *names, heap=None, modules=()):
        """Run the named `test_*` functions of `file`, or all. They take no arguments."""
        output = self.run(
            TESTS / "plain_runner.py", [file.stem, *names], heap, modules=[file, *modules]
        )
        assert "passed test_" in output, f"{file.name} has no tests"
        return output


@pytest.fixture(scope="session")
def rung():
    """Look a rung up by its name, skipping the test if this computer lacks it."""
    missing = {}

    def find(name):
        if name == "cpython":
            return Rung(name, None)
        if name not in missing:
            try:
                return Rung(name, MICROPYTHONS[name]())
            except interpreters.MissingInterpreter as error:
                missing[name] = error
        pytest.skip(f"no {name} MicroPython: {missing[name]}")

    return find


@pytest.fixture(scope="session", params=["cpython", *USUAL_MICROPYTHONS])
def interpreter(request, rung):
    """CPython and each usual MicroPython in turn."""
    return rung(request.param)


@pytest.fixture(scope="session", params=USUAL_MICROPYTHONS)
def any_micropython(request, rung):
    """Each usual MicroPython in turn."""
    return rung(request.param)


@pytest.fixture(scope="session")
def ipc():
    """The International Planning Competition's problems, in `../shared/ipc` or CASEPLAN_IPC."""
    if named := os.environ.get("CASEPLAN_IPC"):
        assert Path(named).is_dir(), f"CASEPLAN_IPC names {named}, which is not a folder"
        return Path(named)
    folder = TESTS.parents[1] / "shared/ipc"
    if not folder.is_dir():
        pytest.skip(f"{NO_IPC} {folder}")
    return folder


@pytest.fixture(scope="session")
def trained(tmp_path_factory):
    """The pack of a bundled example, trained as its README says. Copy it before you change it.

    "arm+lifted" is the arm's with `--cases lifted`.
    Training takes a while, so the workers of one run share the result.
    """
    folder = tmp_path_factory.getbasetemp()
    folder = folder.parent if "PYTEST_XDIST_WORKER" in os.environ else folder

    def train(name):
        stem, _, kind = name.partition("+")
        pack, example = folder / f"{name}.cpk", TESTS.parent / "examples" / stem
        with FileLock(folder / f"{name}.lock"):
            if not pack.exists():
                files = [example / "domain.pddl", *sorted(example.glob("sample*.pddl"))]
                command = [sys.executable, "-m", "caseplan_host", "train", *files]
                options = ["-o", pack, "--budget", "2KB", "--cases", kind or "auto"]
                subprocess.run([*command, *options], check=True)
        return pack

    return train


class VirtualBoard:
    """`caseplan sim`, running."""

    def __init__(self, flash, board="pico"):
        self.flash = Path(flash)
        command = [sys.executable, "-m", "caseplan_host", "sim", "--flash", flash, "--board", board]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
        self.port = self.process.stdout.readline().strip()
        assert self.port, "the virtual board did not start"

    def mpremote(self, *arguments):
        """Return what the real mpremote prints."""
        command = [sys.executable, "-m", "mpremote", "connect", self.port, *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=TIMEOUT)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def reset(self, until=b">>> "):
        """Reset the board from its REPL, and wait for it to print `until`."""
        with serial.Serial(self.port, timeout=TIMEOUT) as line:
            line.write(b"import machine; machine.reset()\r")
            line.read_until(b"board resets")
            assert line.read_until(until).endswith(until)

    def stop(self):
        self.process.terminate()
        self.process.communicate()


@pytest.fixture
def start_board():
    """Start virtual boards from a flash file and a board's name. They stop with the test."""
    started = []

    def start(*arguments):
        started.append(VirtualBoard(*arguments))
        return started[-1]

    yield start
    for board in started:
        if board.process.returncode is None:
            board.stop()


@pytest.fixture
def virtual_board(start_board, tmp_path):
    """A virtual Pico with an empty flash."""
    return start_board(tmp_path / "flash.img")


@pytest.fixture(scope="session")
def uploaded_flash(trained, tmp_path_factory):
    """A virtual Pico's flash file that holds the core and the cart's pack. Start from a copy."""
    board = VirtualBoard(tmp_path_factory.mktemp("uploaded") / "flash.img")
    try:
        upload(trained("cart"), board.port)
    finally:
        board.stop()
    return board.flash


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Mark as slow whatever trains an example, starts a board, or needs an emulated rung."""
    for item in items:
        given = item.callspec.params.values() if hasattr(item, "callspec") else ()
        emulated = any(
            value in interpreters.INTERPRETERS for value in given if isinstance(value, str)
        )
        if emulated or SLOW_FIXTURES.intersection(item.fixturenames):
            item.add_marker(pytest.mark.slow)


def _forbid_skip(report):
    skipped = report.skipped and not hasattr(report, "wasxfail")
    if os.environ.get("CI") and skipped and NO_IPC not in report.longrepr[-1]:
        report.outcome = "failed"
        report.longrepr = f"Nothing may skip when CI is set. {report.longrepr[-1]}"
    return report


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _forbid_skip((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    report = yield
    if report.failed and (lacking := UNIX_ONLY.search(report.longreprtext)):
        report.outcome = "skipped"
        report.longrepr = (str(collector.path), 1, f"this system has no {lacking[1]}")
    return _forbid_skip(report)
