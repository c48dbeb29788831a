"""The proof of a shortage never contradicts a search that tries every state."""

import os
from collections import Counter
from random import Random

import pytest

from caseplan import Planner
from caseplan.pack import Pack
from caseplan_host import packs
from tests.core.planning.worlds import ROOMS, TOWERS, build

SEEDS = range(*map(int, os.environ.get("CASEPLAN_SEEDS", "0:4").split(":")))
FACTS = [f"p{number}" for number in range(6)]
MOST = 6


def condition(draw):
    return draw.choice(["({})", "({})", "(not ({}))"]).format(draw.choice(FACTS))


def world(draw, form):
    """Steps that use a tank, which only the mains fill. It is "levels", "falling" or "rising"."""
    actions = []
    for number in range(9):
        needs = [condition(draw) for _ in range(draw.choice((0, 1, 1, 2)))]
        does = [f"({FACTS[number % 6]})", *(condition(draw) for _ in range(draw.randrange(2)))]
        does += [f"(when {condition(draw)} {condition(draw)})"] * (draw.random() < 0.15)
        amount, parameters = draw.choice((0, 1, 1, 2)), ""
        if amount and form == "levels":
            parameters = "?a ?b"
            needs += ["(tank ?a)", f"(down{amount} ?a ?b)"]
            does += ["(not (tank ?a))", "(tank ?b)"]
        elif amount:
            size = draw.choice((amount, amount + 0.5, "(thirst)", "(leak)"))
            falling = form == "falling"
            needs.append(f"(>= (tank) {size})" if falling else f"(<= (+ (tank) {size}) {MOST})")
            does.append(f"({'decrease' if falling else 'increase'} (tank) {size})")
            does += [f"(increase (crop) {draw.randint(1, 2)})"] * (draw.random() < 0.4)
        actions.append((f"a{number}", parameters, needs, does))
    if form == "levels":
        actions.append(("fill", "?a", ["(mains) (tank ?a)"], [f"(not (tank ?a)) (tank l{MOST})"]))
    else:
        actions.append(("fill", "", ["(mains)"], [f"(assign (tank) {MOST * (form == 'falling')})"]))
    declared = "(tank ?l))" if form == "levels" else ") (:functions (tank) (crop) (thirst) (leak))"
    domain = f"""(define (domain d) (:constants {" ".join(f"l{n}" for n in range(MOST + 1))})
      (:predicates (mains) (down1 ?a ?b) (down2 ?a ?b) ({") (".join(FACTS)}) {declared}"""
    for name, parameters, needs, does in actions:
        domain += f"""(:action {name} :parameters ({parameters})
          :precondition (and {" ".join(needs)}) :effect (and {" ".join(does)}))"""
    start = [f"(down{d} l{n} l{n - d})" for d in (1, 2) for n in range(d, MOST + 1)] + ["(tank l6)"]
    numbers = ["(= (tank) 3) (= (crop) 0) (= (thirst) 1) (= (leak) 1)"]
    goal = "(p0)" if form == "levels" else "(and (p0) (>= (crop) 1))"
    init = " ".join(start if form == "levels" else numbers)
    return domain + ")", f"(define (problem p) (:domain d) (:init {init}) (:goal {goal}))"


@pytest.mark.parametrize("form", ["levels", "falling", "rising"])
def test_random_tanks(form, tmp_path):
    tally = Counter()
    for seed in SEEDS:
        draw, editable = Random(f"{form} {seed}"), ["thirst"] * (form != "levels")
        sensed = ["mains", *FACTS, "tank", *["leak"] * len(editable)]
        path = build(tmp_path / "p.cpk", world(draw, form), "ground", sensed, None, editable)
        pack = Pack(str(path))
        packs.save(tmp_path / "q.cpk", {t: pack.read(t) for t in pack.sections if t != b"SHRT"})
        planners = [Planner(each, arena=8192) for each in (path, tmp_path / "q.cpk")]
        for _ in range(40):
            level, thirst = draw.randrange(MOST + 1), draw.choice((0, 0.5, 1, 3))
            state = [fact for fact in ["mains", *FACTS] if draw.random() < 0.15]
            goal = draw.sample(FACTS, draw.randint(1, 5))
            if form == "levels":
                state += [f"tank l{level}", *["tank l2"] * (draw.random() < 0.1)]
                goal += ["tank l1"] * (draw.random() < 0.2)
            else:
                state += [f"tank = {level}", "crop = 0", f"leak = {draw.choice((1, 1, 2, -1))}"]
                extra = draw.choice(["tank >= 1", "tank <= 4", f"crop >= {draw.randint(1, 5)}"])
                goal += [extra] * (draw.random() < 0.5)
                endless = "mains" in state or "leak = -1" in state
                goal = goal[:2] if endless else goal
                for each in planners:
                    each.update({"thirst": thirst or 0.25})
            ours, searched = (each.plan(state, goal, effort=0) for each in planners)
            assert ours.status == searched.status or searched.status == "out_of_memory"
            assert ours.unreachable == searched.unreachable
            tally[ours.status] += 1
            tally["spared"] += ours.status == "unsolvable" and ours.expansions < searched.expansions
    print(dict(tally))
    assert tally["solved"] and tally["spared"] > len(SEEDS), tally


@pytest.mark.parametrize("each", [ROOMS, TOWERS], ids=["rooms", "towers"])
def test_a_pack_in_which_nothing_runs_out_pays_nothing(each, tmp_path):
    assert b"SHRT" not in Pack(str(build(tmp_path / "p.cpk", each, "ground"))).sections
