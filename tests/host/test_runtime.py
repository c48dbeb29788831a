"""Finding MicroPython, compiling for it and running scripts under it."""

import dataclasses
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from caseplan import Planner
from caseplan_host import packs
from caseplan_host.errors import InputError
from caseplan_host.packs import solve
from caseplan_host.toolchain import HeapError, ScriptError, install, micropython, mpy

VIPER = """
from caseplan.compat import micropython
@micropython.viper
def wrap(n: int) -> int:
    return n << 31 << 31 << 31
print(wrap(1))
"""


@pytest.fixture
def script(tmp_path):
    def save(source, name="job.py"):
        (tmp_path / name).write_text(source, encoding="utf-8")
        return tmp_path / name

    return save


@pytest.fixture
def impostor(script):
    def save(reply):
        program = script(f"#!/bin/sh\necho {reply}\n", "micropython")
        program.chmod(0o755)
        return program

    return save


def test_a_script_gets_arguments_input_and_modules(interpreter, script):
    job = script("import sys, part\nprint(__name__, sys.argv[1], sys.stdin.read(), part.X)")
    output = interpreter.run(job, ["-X a"], stdin="café", modules=[script("X = 3", "part.py")])
    assert output == "__main__ -X a café 3\n"


def test_kernels_run_as_machine_code(any_micropython, script):
    assert any_micropython.run(script(VIPER)) == "0\n"  # bytecode would make a big integer


def test_without_a_code_emitter_the_answers_are_the_same(trained):
    pack = trained("cart")
    state, goal = packs.load(pack).sample()
    request = json.dumps({"state": state, "goal": goal})
    plain = dataclasses.replace(micropython(), arch=mpy.BYTECODE)
    reply = plain.run(Path(solve.__file__), [pack], stdin=request).splitlines()[0]
    steps = Planner(str(pack)).plan(state, goal).steps
    assert steps and json.loads(reply)["steps"] == [list(step) for step in steps]


@pytest.mark.parametrize("heap", [1, 3000, 30_000])
def test_a_small_heap_is_reported(script, heap):
    job = script("bytearray(40_000)")
    micropython().run(job, heap=50_000)
    with pytest.raises(HeapError, match=f"{heap:,} bytes is too small"):
        micropython().run(job, heap=heap)


def test_a_failure_keeps_the_output_and_the_traceback(script):
    with pytest.raises(ScriptError, match=r'"job.py", line 2') as caught:
        micropython().run(script("print('so far')\n1 / 0"))
    assert caught.value.stdout == "so far\n"


def test_a_broken_module_fails_only_its_importers(script, monkeypatch):
    sources = {**mpy.core_sources(micropython().arch), "caseplan/broken.py": b"def ("}
    monkeypatch.setattr(mpy, "core_sources", lambda *_: sources)
    assert micropython().run(script("import caseplan.pack\nprint(1)")) == "1\n"
    with pytest.raises(ScriptError, match=r"broken\.py does not compile"):
        micropython().run(script("import caseplan.broken"))
    with pytest.raises(mpy.CompileError):
        mpy.compiled_files(sources, micropython().arch)


def test_racing_compilers_agree(tmp_path, monkeypatch):
    monkeypatch.setenv("CASEPLAN_CACHE", str(tmp_path))
    sources = {f"m{n}.py": b"X = %d" % n for n in range(5)}
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda _: mpy.compiled_files(sources, "x64"), range(4)))
    assert all(result == results[0] for result in results)
    assert len(list((tmp_path / "mpy").iterdir())) == 1


@pytest.mark.parametrize(
    ("reply", "cause"),
    [("micropython 2566 1 22 0", "1.22.0: caseplan needs"), ("hello", "not a working MicroPython")],
)
def test_a_named_interpreter_is_used_or_refused(impostor, monkeypatch, reply, cause):
    monkeypatch.setenv("CASEPLAN_MICROPYTHON", str(impostor(reply)))
    with pytest.raises(InputError, match=cause):
        micropython.__wrapped__()


def test_cpython_is_never_taken_for_micropython(monkeypatch):
    monkeypatch.setenv("CASEPLAN_MICROPYTHON", sys.executable)
    with pytest.raises(InputError, match="not a working MicroPython"):
        micropython.__wrapped__()


def test_one_on_the_path_is_preferred_unless_it_is_too_old(impostor, monkeypatch, tmp_path):
    monkeypatch.delenv("CASEPLAN_MICROPYTHON", raising=False)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    impostor("micropython 2822 1 24 1")
    assert micropython.__wrapped__().version == "1.24.1"
    impostor("micropython 2566 1 22 0")
    assert micropython.__wrapped__().version.startswith(install.VERSION)


def test_a_failed_installation_says_what_to_install(tmp_path, monkeypatch):
    async def offline(*_, **__):
        raise RuntimeError("no network")

    monkeypatch.setenv("CASEPLAN_CACHE", str(tmp_path))
    monkeypatch.setattr("rattler.solve", offline)
    with pytest.raises(InputError, match=r"no network(.|\n)*apt install micropython"):
        install.pinned_micropython()
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(("ci", "summary"), [("", "2 skipped"), ("true", "1 failed, 1 error")])
def test_nothing_may_skip_in_ci(script, tmp_path, ci, summary):
    script("import pytest\ndef test_it(): pytest.skip('no')", "test_late.py")
    script("import pytest\npytest.skip('no', allow_module_level=True)", "test_early.py")
    options = ["-p", "tests.conftest", "--continue-on-collection-errors"]
    done = subprocess.run(
        [sys.executable, "-m", "pytest", *options],
        cwd=tmp_path,
        env={**os.environ, "CI": ci, "PYTHONPATH": str(Path(__file__).parents[2])},
        capture_output=True,
        text=True,
    )
    assert summary in done.stdout
