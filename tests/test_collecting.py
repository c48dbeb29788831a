"""The tests themselves, on Windows and in a clone with nothing beside it."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
WITHOUT_UNIX = """
import sys
# These choose what to import by the system's name.
import caseplan.desktop, filelock, mpremote.transport_serial, pytest

class Refuse:
    def find_spec(name, *_):
        if name in UNIX:
            raise ModuleNotFoundError(f"No module named {name!r}")

UNIX = ("fcntl", "grp", "pty", "pwd", "resource", "termios", "tty")
sys.meta_path.insert(0, Refuse)
for name in UNIX:
    sys.modules.pop(name, None)
sys.exit(pytest.main(["--collect-only", "-q", "-p", "no:cacheprovider"]))
"""


def python(*arguments, cwd, **variables):
    inherited = {name: os.environ[name] for name in os.environ.keys() - {"CI", "CASEPLAN_IPC"}}
    command = [sys.executable, *arguments]
    done = subprocess.run(command, cwd=cwd, env=inherited | variables, capture_output=True)
    return done.returncode, done.stdout.decode()


def test_the_tests_are_collected_without_the_modules_that_windows_lacks():
    status, output = python("-c", WITHOUT_UNIX, cwd=ROOT)
    assert status == 0 and "test_rules.py::" in output, output[-3000:]


@pytest.mark.parametrize(
    ("beside", "outcome"), [("nothing", "1 failed, 1 skipped"), ("shared/ipc", "2 failed")]
)
def test_under_ci_only_missing_competition_files_excuse_a_skip(tmp_path, beside, outcome):
    (tmp_path / beside).mkdir(parents=True)
    tests = tmp_path / "clone/tests"
    tests.mkdir(parents=True)
    shutil.copy(ROOT / "tests/conftest.py", tests)
    shutil.copy(ROOT / "pyproject.toml", tests.parent)
    (tests / "test_skips.py").write_text(
        "import pytest\ndef test_a(ipc): pytest.skip('a')\ndef test_b(): pytest.skip('b')\n"
    )
    _, output = python("-m", "pytest", "-q", tests, cwd=ROOT, CI="true")
    assert output.splitlines()[-1].startswith(f"{outcome} in"), output
