"""The examples in docs/tetris.md. Its commands run with less training and fewer games."""

import re
import shutil
from pathlib import Path

from caseplan_host.tetris import SHIPPED, profiles, tables, training

PAGE = (Path(__file__).parents[3] / "docs/tetris.md").read_text(encoding="utf-8")
BRIEFLY = {
    "play": ["--games=2", "--max-moves=20", "--speed=9999"],
    "train": ["--effort=0.0005"],
    "prune": ["--effort=0.0005"],
    "profile": ["--games=2"],
}


def test_the_commands(tetris, monkeypatch):
    for name, values in {"_SHARES": (1,), "_RADII": (5,), "_TIMEOUTS_US": (5,)}.items():
        monkeypatch.setattr(profiles, name, values)
    for words in map(str.split, re.findall(r"^caseplan tetris (.*)$", PAGE, re.M)):
        assert tetris(*words, *BRIEFLY[words[0]])
    packs = {path.stem for path in Path().glob("*.cpk")}
    assert packs == {"tetris", "small", "paper", "board"} and Path("tetris-profile.csv").exists()


def test_the_program(interpreter, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(SHIPPED, "tetris.cpk")
    (source,) = re.findall(r"```python\n(.*?)```", PAGE, re.S)
    (script := tmp_path / "example.py").write_text(source)
    assert interpreter.run(script).splitlines() == re.findall(r"^print.*  # (.*)$", source, re.M)


def test_the_range_of_budgets():
    assert f"{tables.LEAST_BYTES} to {tables.size(training._WIDEST):,} bytes" in PAGE
