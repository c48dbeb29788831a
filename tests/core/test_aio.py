import json
from pathlib import Path

from caseplan import Planner
from caseplan_host import packs


def test_each_public_part_of_the_package_can_be_imported_from_it(interpreter, tmp_path):
    parts = ("aio", "compat", "pack", "planner", "saving", "tetris")
    lines = [f"from caseplan import {part}\nprint({part}.__name__)\n" for part in sorted(parts)]
    (tmp_path / "job.py").write_text("".join(lines))
    assert interpreter.run(tmp_path / "job.py").split() == [f"caseplan.{p}" for p in sorted(parts)]


def test_planning_beside_other_tasks(interpreter, trained):
    pack = trained("cart")
    problem = packs.load(pack).sample()
    script = Path(__file__).with_name("aio_checks.py")
    steps = json.loads(interpreter.run(script, [pack], stdin=json.dumps(problem)))
    assert steps == [list(step) for step in Planner(str(pack), cases=False).plan(*problem).steps]
