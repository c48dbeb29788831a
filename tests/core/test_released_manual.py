"""The examples in the manual of version 0.1 print what it said that they would."""

import re
import shutil
from pathlib import Path

import pytest

from caseplan_host.tetris import SHIPPED
from tests.test_manual import blocks, run

HERE = Path(__file__).parent


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def check(page, interpreter):
    source = "\n".join(blocks(f"tests/core/released/{page}.md", "python"))
    Path("example.py").write_text(source)
    stated = re.findall(r"print\(.*  # (.*)", source)
    assert stated and interpreter.run(Path("example.py")).splitlines() == stated


@pytest.mark.parametrize("age", ["old", "new"])
@pytest.mark.parametrize("page", ["readme", "api", "firmware"])
def test_the_cart_with_a_pack_of_either_version(interpreter, trained, page, age):
    shutil.copy(HERE / "planning/version1/cart.cpk" if age == "old" else trained("cart"), ".")
    check(page, interpreter)


def test_tetris(interpreter):
    shutil.copy(SHIPPED, "tetris.cpk")
    check("tetris", interpreter)


@pytest.mark.slow
def test_the_tutorial(rung):
    page = "tests/core/released/tutorial.md"
    for text in blocks(page, "lisp") + blocks(page, "python"):
        Path(text.split()[1]).write_text(text)
    run(blocks(page, "sh")[0].splitlines()[0])
    for name in ("cpython", "unix64"):
        assert [rung(name).run(Path("rover.py"))] == blocks(page, "")
