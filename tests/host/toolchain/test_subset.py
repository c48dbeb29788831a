"""The build translates rightly, or refuses. CASEPLAN_SEEDS=FIRST:END runs other random programs."""

import json
import os
import re
from textwrap import dedent

import pytest

from caseplan_host.toolchain import mpy
from caseplan_host.toolchain.build import BuildError, frames, program, steps
from caseplan_host.toolchain.thumb.container import machine_code
from tests.host.toolchain import random_programs

SEEDS = range(*map(int, os.environ.get("CASEPLAN_SEEDS", "0:25").split(":")))
HEAD = """\
from array import array
from caseplan.compat import const, words
from caseplan.frame import Bytes, Frame, Kernel, Words, inline, kernel
from caseplan.model.costs import plus
from caseplan.model.states import copy, holds
TYPE_CHECKING = False
class A(Frame):
    count: int
    cost: int
    cells: Words
    hook: Kernel
    other: "object"
class B(Frame):
    cost: int
@kernel
def bump(a: A) -> int:
    a.count += 1 + a.cells[0]
    return a.count
"""
PLAIN = "def f(a: A, b: B, n: int) -> int:"
KERNEL = "@kernel\ndef f(a: A, cells: Words, n: int) -> int:"

# Each is on the line that is marked.
IN_A_KERNEL = [
    "for _ in range(3):\n    for _ in range(4):  # !\n        n += 1",
    "for i in range(8):\n    i += 2  # !",
    "for i in range(5):\n    pass\nn = i  # !",
    "i = 0\nwhile n:\n    n = i  # !\n    for i in range(2):\n        pass",
    "for i in range(5):\n    pass\nelse:\n    n = i  # !",
    "for i in range(0, 8, 2):  # !\n    pass",
    "for i in cells:  # !\n    pass",
    "n = 0 < n < 5  # !",
    "n = n / 2  # !",
    "n = n**2  # !",
    "n = 1 << 5 | 0x40000000  # !",
    "n = 0.5  # !",
    "n = cells[-1]  # !",
    "n = cells[1:]  # !",
    "n = len(cells)  # !",
    "n = min(n, 3)  # !",
    "n = cells == a.cells  # !",
    "n = n in cells  # !",
    "n = 1 if cells else 0  # !",
    "n = cells  # !",
    "n, m = 1, 2  # !",
    "n = a.other  # !",
    "a.cells = cells  # !",
    "n = copy(cells, cells, 1)  # !",
    "assert n  # !",
    "return  # !",
]
ANYWHERE = [
    "p = A()\np = B()  # !\np.cost = 7",
    "p = A()\np = a.other  # !",
    "p = a if n else b\nn = p.cost  # !",
    "n = (a or b).cost  # !",
    "for each in [a]:\n    n = each.count  # !",
    "n = [a][0].cost  # !",
    "n = [a.count for a in ([1],)]  # !",
    "n = (lambda a: a.count)(b)  # !",
    "a.cells.append(1)  # !",
    "cells = a.cells\ncells += words(1)  # !",
    "cells = words(2)\na.cells = cells\ncells.extend(cells)  # !",
    "a.cells[:] = words(9)  # !",
    "a.cells = bytearray(4)  # !",
    "a.cells, n = words(2), 1  # !",
    "a.other = bump  # !",
    "a.hook = f  # !",
    "n = [bump][0](a)  # !",
    "n = bump(b)  # !",
    "n = bump(a.other)  # !",
    "n = bump(a=a)  # !",
    "n = f(b, a, 1)  # !",
    "a.count = None  # !",
    "n = a == A()  # !",
    "n = a.count is True  # !",
    "n = {a: 1}  # !",
    "n = isinstance(n, A)  # !",
    "n = getattr(a, 'cost')  # !",
    "n = A(3)  # !",
    "n = plus(bump(a), 1)  # !",
    "combine = 1\nn = plus(n, combine)  # !",
    "SIZE = const(3)  # !",
    "n = not TYPE_CHECKING  # !",
    "global n2  # !",
    "import caseplan.planner  # !",
    "match n:  # !\n    case _:\n        pass",
]
AT_THE_TOP = [
    "class C(Frame):\n    n: int\n    def __init__(self):  # !\n        self.n = 3",
    "class C(Frame):\n    n: int = 3  # !",
    "class C(A):\n    cost: int  # !",
    "class C(A, B):  # !\n    pass",
    "class C:\n    bump = 3  # !",
    "X = const(1.5)  # !",
    "X = const(1)  # !\nX = const(2)",
    "X = const(1)\ndef f(X):  # !\n    return X",
    "for i in range(3):  # !\n    pass",
    "print('loaded')  # !",
    "from caseplan.model.states import *  # !",
    "@kernel\ndef f(n: int = 3) -> int:  # !\n    return n",
    "@kernel\ndef f(n: int) -> int:  # !\n    if n:\n        return n",
    "@kernel\ndef f(n) -> int:  # !\n    return 1",
    "@inline\ndef f(n: int) -> None:\n    n = 3  # !",
]
TRANSLATED = """
WIDE = const(8)
LINKS = const(9)
if TYPE_CHECKING:
    pass
else:
    def greet():
        return 5
@kernel
def same(n: int) -> int:
    return +n
def run() -> list:
    return [WIDE, LINKS, greet(), same(4)]
"""


def in_function(head, body):
    return "\n    ".join([head, *body.splitlines(), "return n"])


@pytest.mark.parametrize(
    "text",
    [
        *(in_function(KERNEL, body) for body in IN_A_KERNEL),
        *(in_function(PLAIN, body) for body in ANYWHERE),
        *AT_THE_TOP,
    ],
    ids=[*IN_A_KERNEL, *ANYWHERE, *AT_THE_TOP],
)
def test_what_would_differ_on_a_board_is_refused_at_its_line(text):
    source = HEAD + text + "\n"
    (line,) = (n for n, each in enumerate(source.splitlines(), 1) if each.endswith("# !"))
    needed = "frame compat model/costs model/states model/workspace"
    written = mpy.written_sources()
    sources = {path: written[path] for path in (f"caseplan/{n}.py" for n in needed.split())}
    core = program.Program(sources | {"caseplan/new.py": source.encode()})
    with pytest.raises(BuildError, match=rf"^caseplan/new.py:{line}: .{{15}}"):
        steps.lower(frames.Frames(core, 0), core.modules["caseplan.new"], True)


def test_random_programs_give_the_answers_of_cpython(any_micropython, monkeypatch, tmp_path):
    texts = [HEAD + dedent(TRANSLATED), *map(random_programs.program, SEEDS)]
    expected = []
    for text in texts:
        exec(text, names := {})
        expected.append(names["run"]())
    # A function of the core imports each, so each is linked as the core's own modules are.
    sources = {f"caseplan/model/p{n}.py": text.encode() for n, text in enumerate(texts)}
    lines = (
        f"    from caseplan.model.p{n} import run as r{n}\n    yield r{n}()"
        for n in range(len(texts))
    )
    sources["caseplan/aio.py"] = "\n".join(["def results():", *lines]).encode()
    written = mpy.written_sources()
    monkeypatch.setattr(mpy, "written_sources", lambda: written | sources)
    (tmp_path / "job.py").write_text(
        "import json\nfrom caseplan import aio\nfor each in aio.results(): print(json.dumps(each))"
    )
    found = map(json.loads, any_micropython.run(tmp_path / "job.py").splitlines())
    for text, ours, theirs in zip(texts, found, expected, strict=True):
        assert ours == theirs, text


def test_the_thumb_rewriter_can_be_switched_off_and_knows_its_compiler(monkeypatch, capsys):
    source = b"@micropython.viper\ndef f(a: int) -> int:\n return 1 if a > 3 else a"

    def size():
        return machine_code(mpy.compile_module("f.py", source, "armv6m"))

    relaxed = size()
    monkeypatch.setenv("CASEPLAN_THUMB", "plain")
    plain = size()
    monkeypatch.delenv("CASEPLAN_THUMB")
    monkeypatch.setattr(mpy.thumb, "COMPILER", "MicroPython v0.1")
    monkeypatch.setattr(mpy, "_knows_compiler", mpy._knows_compiler.__wrapped__)
    assert relaxed < plain == size()
    assert re.search("is MicroPython v1.*left as it is", capsys.readouterr().err)
