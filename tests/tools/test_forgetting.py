"""The forgetting benchmarks measure what they say, on a small world."""

import json

import pytest

from caseplan_host.memory.policies import BY_NAME
from caseplan_host.packs.records import Settings, records, tallies
from tests.core.planning.worlds import TOWERS, build, problems
from tools.forgetting import cost
from tools.forgetting.runs import learn


@pytest.fixture
def stream(tmp_path):
    path = tmp_path / "stream.jsonl"
    path.write_text("".join(json.dumps(each) + "\n" for each in problems(TOWERS, 100)))
    return path


def empty(stream, policy="injury"):
    settings = Settings(1500, 40, 120, policy=policy, decline=False)
    return build(stream.with_name("p.cpk"), TOWERS, "lifted", settings=settings)


@pytest.mark.parametrize("policy", ["injury", "per-byte"])
def test_the_boards_policy_run_as_a_rival_gives_the_same_store(stream, policy):
    own = learn(empty(stream, policy), stream)
    advised = learn(empty(stream), stream, BY_NAME[policy])
    assert tallies(own.store)[-1] > 50
    assert (advised.expansions, records(advised.store)) == (own.expansions, records(own.store))
    assert learn(empty(stream), stream, BY_NAME["random"]).from_cases < own.from_cases


def test_admissions_are_timed_on_a_full_store(stream):
    found = cost.measure(empty(stream), stream)
    assert 1500 // 120 <= found.cases <= 1500 // 40
    assert found.admission_us > 0 < found.solve_us
