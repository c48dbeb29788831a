"""A pack with a full store, and the command line."""

import tempfile
from functools import cache
from pathlib import Path

from typer.testing import CliRunner

from caseplan import Planner
from caseplan_host.cli import app
from caseplan_host.packs.records import Settings
from tests.core.planning.worlds import TOWERS, build, per_goal, problems


def run(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


@cache
def learned(world=TOWERS):
    with tempfile.TemporaryDirectory() as folder:
        path = build(Path(folder, "p.cpk"), world, "lifted", settings=Settings(4096, 28, 180))
        planner = per_goal(Planner(path, learn=True))
        for problem in problems(TOWERS, 100):
            planner.plan(*problem)
        planner.save()
        return path.read_bytes()
