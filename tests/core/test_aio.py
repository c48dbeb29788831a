import json
from pathlib import Path

from caseplan import Planner
from caseplan_host.planning import packs


def test_planning_beside_other_tasks(interpreter, trained):
    pack = trained("cart")
    problem = packs.load(pack).sample()
    script = Path(__file__).with_name("aio_checks.py")
    steps = json.loads(interpreter.run(script, [pack], stdin=json.dumps(problem)))
    assert steps == [list(step) for step in Planner(str(pack), cases=False).plan(*problem).steps]
