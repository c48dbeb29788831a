"""The commands of docs/commands.md run, and print what it shows but for the figures."""

import csv
import re
import shutil

from caseplan_host.memory.policies import BY_NAME
from tests.host.memory.learned import run
from tests.test_manual import page

PAGE = page("docs/commands.md") + page("docs/guarantee.md").split("## Policies")[1]


def shape(text):
    return re.sub(r"\d[\d,.]*", "#", re.sub(r"; \d+ could not.*", "", text))


def test_the_examples(trained, tmp_path, monkeypatch):
    shutil.copy(trained("cart"), tmp_path)
    shutil.copy(trained("arm+lifted"), tmp_path / "lifted.cpk")
    monkeypatch.chdir(tmp_path)
    examples = re.findall(r"\$ caseplan (.*?)\n(.*?)```", PAGE, re.DOTALL)
    assert len(examples) == 2
    for command, shown in examples:
        assert shape(run(*command.split())) == shape(shown)
    with open("cart.csv", newline="") as file:
        columns = next(csv.reader(file))
    assert [name for name in (*columns, *BY_NAME) if f"`{name}`" not in PAGE] == []
