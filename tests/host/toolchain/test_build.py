"""The step before mpy-cross: what it writes, what it refuses, and that the answers are the same."""

import json
import re
from dataclasses import replace
from pathlib import Path
from textwrap import dedent

import pytest

import caseplan
from caseplan_host.toolchain import ScriptError, mpy
from caseplan_host.toolchain.build import BuildError, build_core
from tests.core.planning.worlds import BAG, ROOMS, TOWERS, build, problems

SESSION = Path(__file__).parents[2] / "core/planning/session.py"
HEAD = """\
from caseplan.compat import const
from caseplan.frame import Frame, Kernel, Words, inline, kernel
from caseplan.memory.record import COVER, covers, size_of
class Gauge(Frame):
    level: int
    cells: Words
    note: "str"
"""
FIRST = HEAD.count("\n") + 1


@pytest.fixture
def script(tmp_path):
    def write(text):
        (tmp_path / "job.py").write_text(HEAD + dedent(text).lstrip("\n"))
        return tmp_path / "job.py"

    return write


def built(path):
    return mpy.built_script(path, "armv6m").decode().splitlines()


def test_constants_and_accessors_are_written_out_on_their_own_lines(script):
    lines = built(script("STEP = const(COVER + 2)\nprint(STEP)\n\nprint(size_of(data, at))"))
    assert lines[FIRST:] == ["print(10 + 2)", "", "print(data[at] | data[at + 1] << 8)"]
    assert not re.search("COVER|size_of|STEP", "".join(lines))


def test_no_board_is_given_a_docstring_or_a_type_checkers_import():
    for name, text in mpy.core_sources("armv6m").items():
        assert not re.search(rb'"""|TYPE_CHECKING|typing|@inline|@kernel|\bconst\(', text), name


def test_a_frame_is_the_same_to_a_kernel_and_to_bytecode(interpreter, script):
    job = script("""
        from array import array
        class Twin(Gauge):
            other: Gauge
            filler: Kernel
        @kernel
        def fill(g: Gauge, cells: Words, count: int) -> int:
            for i in range(1, count):
                cells[i] = g.cells[i - 1] + i
                g.level -= i
            return not g.level
        @kernel
        def both(t: Twin) -> int:
            t.filler(t.other, t.other.cells, 4)
            t.level = -t.other.level if t.other.level < 0 else ~t.other.level
            return t.filler(t, t.cells, 3) + 2 * (t.level == 3)
        def main():
            t = Twin()
            other = t.other = Gauge()
            print(t.level, t.note)
            t.cells = array("H", [7, 0, 0])
            other.cells = array("H", [65000, 0, 0, 0])
            t.note = "kept"
            t.filler = fill
            print(both(t), t.level, other.level, list(t.cells), list(other.cells), t.note)
        main()
    """)
    assert interpreter.run(job).splitlines() == [
        "0 None",
        "2 3 -6 [7, 8, 10] [65000, 65001, 65003, 65006] kept",
    ]


def test_assigning_several_names_allocates_nothing(rung, script):
    job = script("""
        from micropython import heap_lock, heap_unlock
        def main(g: Gauge):
            heap_lock()
            a, g.level = 1, 2
            a, b, c = g.level, a, COVER
            d, e, f, h = c, b, a, g.level
            heap_unlock()
            print(d, e, f, h)
        main(Gauge())
    """)
    assert rung("unix64").run(job) == "10 1 2 2\n"


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("g.levle = 1", "Gauge has no field levle"),
        ("return g.note", "a kernel cannot use g.note"),
        ("for i in g.cells: pass", "a kernel loops over range"),
        ("return run(g)", "no kernel of the core calls run"),
        ("COVER = 3", "COVER is a constant"),
        ("return size_of", "can only be called"),
        ("return size_of(g.cells)", "size_of takes 2 arguments"),
        ("return size_of(g.cells, at=1)", "size_of takes 2 arguments"),
    ],
)
def test_an_error_names_the_file_and_the_line(script, line, cause):
    with pytest.raises(BuildError, match=rf"^job\.py:{FIRST + 2}: .*{cause}"):
        built(script(f"@kernel\ndef run(g: Gauge) -> int:\n    {line}\n"))


def test_an_error_in_the_core_names_its_own_file():
    sources, name = mpy.written_sources(), "caseplan/memory/store.py"
    line = sources[name].count(b"\n") + 2
    sources[name] += b"def wrong(s: Store) -> int:\n    return s.nothing\n"
    with pytest.raises(BuildError, match=f"^{name}:{line}: Store has no field nothing"):
        build_core(sources, 32)


def test_a_traceback_points_at_the_lines_of_the_source(rung, tmp_path):
    job = tmp_path / "job.py"
    job.write_text(
        "import sys\nfrom caseplan import Planner\nPlanner(sys.argv[1]).plan(['at attic'], [])"
    )
    shown = {}
    for name in ("cpython", "unix64"):
        with pytest.raises(ScriptError) as caught:
            rung(name).run(job, [build(tmp_path / "p.cpk", ROOMS, "whole")])
        found = re.findall(r'caseplan/(\S+)\.py", line (\d+), in (\w+)', caught.value.stderr)
        shown[name] = [(Path(file).name, int(line), function) for file, line, function in found]
    assert len(shown["cpython"]) > 4
    for (module, line, function), (_, number, label) in zip(*shown.values(), strict=True):
        assert number % 1000 == line
        assert label in (function, f"{module}_{function.lstrip('_')}")


def test_no_source_file_is_too_long_for_those_numbers():
    files = Path(caseplan.__file__).parent.rglob("*.py")
    assert max(path.read_bytes().count(b"\n") for path in files) < 1000


@pytest.mark.parametrize(("world", "kind"), [(TOWERS, "lifted"), (ROOMS, "whole"), (BAG, "ground")])
def test_kernels_as_bytecode_give_the_answers_of_cpython(rung, tmp_path, world, kind):
    pack = build(tmp_path / "p.cpk", world, kind, ["shut"] * (world is ROOMS))
    given = "".join(json.dumps(each, ensure_ascii=False) + "\n" for each in problems(world, 12))
    plain = replace(rung("unix64").micropython, arch=mpy.BYTECODE)
    outputs = (each.run(SESSION, [pack, 5000, 0], None, given) for each in (plain, rung("cpython")))
    found, expected = ([json.loads(line) for line in output.splitlines()] for output in outputs)
    assert found == expected and len(found) == 13
