"""Timed plans for random machines are valid, by two validators."""

import os
from collections import Counter
from random import Random

import pytest
from unified_planning.engines.plan_validator import TimeTriggeredPlanValidator
from unified_planning.engines.results import ValidationResultStatus
from unified_planning.io import PDDLReader

from caseplan_host.errors import InputError
from tests.core.schedule.machines import overlapping, solve

pytestmark = pytest.mark.filterwarnings("ignore::pyparsing.PyparsingDeprecationWarning")
SEEDS = range(*map(int, os.environ.get("CASEPLAN_SEEDS", "0:40").split(":")))
FACTS = [f"(f{number})" for number in range(5)]


def literal(random, facts):
    fact = random.choice(facts)
    return fact if random.random() < 0.65 else f"(not {fact})"


def action(random, number):
    def some(times, make, most):
        return [f"({random.choice(times)} {make()})" for _ in range(random.randint(0, most))]

    conditions = some(["at start", "over all", "at end"], lambda: literal(random, FACTS), 1)
    conditions += some(
        ["at start", "over all", "at end"], lambda: literal(random, ["(t0)", "(t1)"]), 1
    )
    facts = random.sample(FACTS + ["(t1)"] * (number == 0), 2)
    effects = some(["at start", "at end"], lambda: literal(random, [facts.pop()]), 2)
    effects.append(f"(at end (g{number % 4}))")
    duration = random.choice(["1", "2", "2.5", "4", "7", "(+ 1 (stock))"])
    match random.randrange(6):
        case 0 | 1:
            conditions.append(f"(at start (>= (power) {(amount := random.randint(1, 3))}))")
            effects += [f"(at start (decrease (power) {amount}))"]
            effects += [f"(at end (increase (power) {amount}))"]
        case 2:
            effects.append(f"(at {random.choice(['start', 'end'])} (increase (stock) 1))")
        case 3:
            conditions.append(f"({random.choice(['at start', 'over all'])} (>= (stock) 1))")
            effects += [f"(at {random.choice(['start', 'end'])} (decrease (stock) 0.5))"]
    return f"""(:durative-action a{number} :parameters () :duration (= ?duration {duration})
      :condition (and {" ".join(conditions)}) :effect (and {" ".join(effects)}))"""


def problem(random):
    init = [fact for fact in [*FACTS, "(t0)", "(t1)"] if random.random() < 0.6]
    for time in random.sample([1, 2, 3, 4, 5, 6.5, 8, 10, 14], random.randint(0, 4)):
        init.append(f"(at {time} {literal(random, ['(t0)', '(t1)'])})")
    goal = [f"(g{number})" for number in range(4) if random.random() < 0.85]
    return f"""(define (problem p) (:domain d)
      (:init {" ".join(init)} (= (power) {random.randint(3, 5)}) (= (stock) {random.randint(0, 2)}))
      (:goal (and {" ".join(goal)})) (:metric minimize (total-time)))"""


def test_every_timed_plan_is_valid(tmp_path, subtests):
    tally, reader = Counter(), PDDLReader()
    for seed in SEEDS:
        random = Random(seed)
        domain = f"""(define (domain d)
          (:requirements :durative-actions :timed-initial-literals :numeric-fluents)
          (:predicates {" ".join(FACTS)} (t0) (t1) (g0) (g1) (g2) (g3)) (:functions (power) (stock))
          {" ".join(action(random, number) for number in range(8))})"""
        sensed = [name.strip("()") for name in FACTS] + ["t1", "power", "stock"]
        try:
            options = {"timed": ["t0", "t1"], "effort": 20_000}
            pack = overlapping(
                tmp_path / "p.cpk", (domain, problem(random)), "whole", sensed, **options
            )
        except InputError as error:
            assert "events change" in str(error)
            continue
        for number in range(4):
            with subtests.test(seed=seed, problem=number):
                solved = solve(pack, text := problem(random))
                tally[solved.reply["status"]] += 1
                if not solved.reply["steps"]:
                    continue
                assert solved.fault is None, (domain, text, solved.text)
                tally["overlaps"] += solved.reply["cost"] < sum(solved.reply["durations"])
                if number == 0:
                    parsed = reader.parse_problem_string(domain, text)
                    plan = reader.parse_plan_string(parsed, solved.text)
                    verdict = TimeTriggeredPlanValidator().validate(parsed, plan)
                    valid = verdict.status == ValidationResultStatus.VALID
                    assert valid, "\n".join(map(str, (domain, text, solved.text, verdict)))
                    tally["validated"] += 1
    print(tally)
    assert all(tally[key] > len(SEEDS) // 4 for key in ("solved", "overlaps", "validated")), tally
