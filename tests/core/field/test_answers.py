"""What a result or a refusal says is true."""

from pathlib import Path

import pytest

from caseplan.model.strategy import LOCAL_SEARCH
from tests.core.planning.worlds import build

HERE = Path(__file__).parent


@pytest.fixture(scope="module")
def kitchen(tmp_path_factory):
    world = [(HERE / f"kitchen/{name}.pddl").read_text() for name in ("domain", "sample")]
    path = tmp_path_factory.mktemp("kitchen") / "p.cpk"
    return build(path, world, "lifted", ["mains"], passes=LOCAL_SEARCH, effort=20_000)


@pytest.mark.parametrize(("name", "rounds"), [("cpython", 16), ("unix32", 8)])
def test_unreachable_goals_and_dropped_wishes(rung, name, rounds, kitchen):
    script = HERE / "answers_checks.py"
    output = rung(name).run(script, [kitchen, rounds], modules=[HERE / "checking.py"])
    assert output.count("passed") == script.read_text().count("def check_")
