"""`caseplan budget`, and the limits that `train` derives."""

import json
import re
from fractions import Fraction
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

from caseplan_host.cli import app
from caseplan_host.errors import InputError
from caseplan_host.packs import budget
from caseplan_host.packs.records import LARGEST_BUDGET, LARGEST_CASE, POLICIES

shares = st.integers(1, 999).map(lambda n: Fraction(n, 1000))
limits = st.lists(st.integers(1, 3000), min_size=2, max_size=2).map(sorted)
policies = st.sampled_from(POLICIES)
seeded = settings(derandomize=True, deadline=None, database=None)


def run(options):
    return CliRunner().invoke(app, ["budget", *options.split()], catch_exceptions=False).output


@pytest.mark.parametrize(
    ("coverage", "formula7", "injury", "per_byte"),
    [("0.63", 1480, 853, 6), ("0.862", 3125, 3125, 15), ("95%", 7741, 9501, 40)],
)
def test_slots_for_the_papers_example(coverage, formula7, injury, per_byte):
    options = f"--min-case 2 --max-case 1000 --coverage {coverage} --json"
    answer = json.loads(run(options))
    assert answer["r"] == 500
    assert answer["formula7_bytes"] == formula7 * 1000
    assert answer["proved_bytes"] == injury * 1000
    assert answer["required_bytes"] == max(formula7, injury) * 1000
    assert json.loads(run(f"{options} --policy per-byte"))["required_slots"] == per_byte


def test_formula_6_allows_a_quarter_of_the_cases_to_go():
    assert budget.formula6(Fraction(1, 4)) == Fraction(37, 58) > Fraction("0.63")
    assert budget.formula6(budget.formula6_deleted(Fraction("0.63"))) == Fraction("0.63")
    assert budget.formula6(Fraction(2, 5)) == budget.formula6(Fraction(1, 2)) == 0


def test_arithmetic_is_exact_where_floats_round_up():
    assert 0.9 / (1 - 0.9) > 9
    answer = json.loads(run("--min-case 10 --max-case 10 --coverage 0.9 --json"))
    assert answer["proved_bytes"] == 100


@pytest.mark.parametrize(
    ("question", "sentence"),
    [
        ("--coverage 0.95", "too little"),
        ("--coverage 0.63", "more than the proof needs"),
        ("--coverage 0.63 --policy per-byte", "does not depend on r"),
        ("--memory 64KB", "promises too much"),
        ("--memory 4KB", "promises less"),
    ],
)
def test_a_difference_from_formula_7_is_explained(question, sentence):
    assert sentence in run(f"--min-case 16 --max-case 144 {question}")


@seeded
@given(limits, shares, policies)
def test_the_two_directions_agree(sizes, coverage, policy):
    memory = budget.proved_bytes(*sizes, coverage, policy)
    assert budget.proved_coverage(memory, *sizes, policy) >= coverage
    assert budget.proved_coverage(memory - 1, *sizes, policy) < coverage
    memory = budget.formula7_bytes(*sizes, coverage)
    assert budget.formula7_coverage(memory, *sizes) >= coverage
    assert budget.formula7_coverage(memory - 1, *sizes) < coverage


@seeded
@given(st.integers(1, 50_000), shares, policies, st.lists(st.integers(20, 9000), min_size=1))
def test_limits_meet_the_guarantee_or_the_refusal_names_a_budget_that_does(
    memory, coverage, policy, sizes
):
    try:
        chosen = budget.choose_limits(memory, coverage, policy, sizes)
    except InputError as error:
        memory = int(re.search(r"needs ([\d,]+)", str(error))[1].replace(",", ""))
        if memory > LARGEST_BUDGET:
            return
        with pytest.raises(InputError):
            budget.choose_limits(memory - 1, coverage, policy, sizes)
        chosen = budget.choose_limits(memory, coverage, policy, sizes)
    assert min(*sizes, LARGEST_CASE) <= chosen[0] <= chosen[1] <= LARGEST_CASE
    assert budget.required_bytes(*chosen, coverage, policy) <= memory


def test_one_huge_case_does_not_make_every_other_one_dear():
    min_case, max_case = budget.choose_limits(4096, 0.63, "injury", [40] * 50 + [60] * 49 + [1000])
    assert min_case == 40
    assert 60 <= max_case < 1000


def test_a_guarantee_is_shown_rounded_down():
    assert budget.percent(Fraction(99_999, 100_000)) == "99.9%"


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        *((f"--coverage {y}", "not a coverage") for y in ("1", "0", "63", "nan", "1e-9", "²", ".")),
        ("", "either --coverage"),
        ("--coverage 0.5 --memory 4k", "either --coverage"),
        ("--memory 99", "at least 100"),
        ("--memory 4k --policy random", "injury or per-byte"),
        ("--memory 4k --min-case 101", "larger than --max-case"),
        ("--memory 4k --min-case 0", "not a size"),
    ],
)
def test_bad_questions_are_refused(options, cause):
    with pytest.raises(InputError, match=cause):
        run(f"--min-case 10 --max-case 100 {options}")


def test_the_manuals_example():
    page = (Path(__file__).parents[3] / "docs/guarantee.md").read_text(encoding="utf-8")
    options, shown = re.search(r"\$ caseplan budget (.*?)\n(.*?)```", page, re.DOTALL).groups()
    assert run(options) == shown
