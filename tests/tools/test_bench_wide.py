"""The wide benchmark's problems are real ones, and its report hides no failure."""

import pytest

from caseplan_host.errors import InputError
from tests.core.planning.worlds import TOWERS
from tools.bench import wide
from tools.bench.attempt import Attempt
from tools.bench.problem import parse


def test_walks_change_the_start_and_nothing_else(tmp_path):
    (tmp_path / "domain.pddl").write_text(TOWERS[0])
    with pytest.raises(InputError, match="one instance"):
        wide.lay_out(tmp_path, tmp_path / "work")
    (tmp_path / "six.pddl").write_text(TOWERS[1])
    own, *walked = (
        parse(p.read_text()) for p in wide.lay_out(tmp_path, tmp_path / "work").problems
    )
    assert own == parse(TOWERS[1])
    assert len({each.init for each in (own, *walked)}) == 1 + len(walked) > 2
    for each in walked:
        assert (each.goal, each.objects) == (own.goal, own.objects)
        placed = [row[0] for name in ("on", "low", "held") for row in each.facts(name)]
        assert sorted(placed) == list("abcdef")


def test_the_typical_run_is_the_median_and_a_failure_is_slowest():
    runs = [Attempt("p", status, us, []) for status, us in (("solved", 9), ("out_of_time", 1))]
    assert wide.typical([*runs, Attempt("p", "solved", 5, [])].pop, 3).us == 9


def test_the_report_counts_and_names_failures():
    def runs(us, cost, **second):
        first = Attempt("a", "solved", us, [], cost=cost)
        return [first, Attempt(**vars(first) | {"problem": "b"} | second)]

    domain = wide.Domain(
        "some",
        {
            wide.LAMA: runs(800, 10),
            wide.DEFAULT: runs(3000, 9, valid=False),
            wide.FIRST: runs(100, 12, status="out_of_time"),
            wide.NO_CASES: runs(200, 12),
        },
    )
    text = wide.markdown([domain], domain, 3)
    assert "| some | 1 of 2 | 2 | 0.9x | 3 | 8x | 2x |" in text
    assert "- some b, default: INVALID PLAN\n- some b, effort=0: out_of_time" in text
