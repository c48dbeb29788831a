"""The command line, run in this process so that the compiled code is loaded once."""

import sys

import pytest

from caseplan_host import cli
from caseplan_host.tetris import reinforcement


@pytest.fixture
def tetris(monkeypatch, capsys, tmp_path):
    """Run `caseplan tetris ...` in an empty folder. Return its output, or its error if it fails."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, status=0):
        monkeypatch.setattr(sys, "argv", ["caseplan", "tetris", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            cli.main()
        out, run.stderr = capsys.readouterr()
        assert ended.value.code == status, run.stderr
        return run.stderr if status else out

    return run


@pytest.fixture(scope="session")
def paper_pack(tmp_path_factory):
    """The paper's player after a tenth of its training."""
    *_, (_, _, base) = reinforcement.train(0, effort=0.1)
    path = tmp_path_factory.mktemp("paper") / "paper.cpk"
    base.save(path)
    return path
