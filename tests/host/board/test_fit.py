"""Whether a pack fits a board, as `train --board` and `plan --board` judge it."""

import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from caseplan import Planner
from caseplan_host.board import load_board
from caseplan_host.errors import InputError
from caseplan_host.planning import fit, packs
from caseplan_host.planning.tables import Layout

CART_PROBLEM = Path(__file__).parents[3] / "examples/cart/problems/new-order.pddl"


def caseplan(*arguments):
    command = [sys.executable, "-m", "caseplan_host", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=300)


@pytest.mark.parametrize("example", ["cart", "arm"])
def test_the_arena_chosen_before_training_fits_after_it(trained, example):
    pack = trained(example)
    task = packs.load(pack).task
    tables = Layout(task).sections(True)
    outcomes = []
    for heap in range(60_000, 200_000, 5000):
        board = replace(load_board("esp32"), heap=heap)
        try:
            arena = fit.room_for_arena(board, task, tables, 2048)
        except InputError as error:
            assert "too many for its heap" in str(error)
            outcomes.append(0)
            continue
        assert arena <= 32768
        spare = [heap - fit.heap_needed(Planner(pack, learn, arena=arena)) for learn in (0, 1)]
        assert spare[0] >= 8192
        outcomes.append(1 + (spare[1] >= 8192))
    assert set(outcomes) == {0, 1, 2} and outcomes[-1] == 2


def test_a_store_above_32_kb_suits_a_pico_and_no_esp32(trained):
    task = packs.load(trained("cart")).task
    tables = Layout(task).sections(True)
    assert fit.room_for_arena(load_board("pico"), task, tables, 32769)
    assert fit.room_for_arena(load_board("esp32-s3"), task, tables, 32768)
    with pytest.raises(InputError, match="case store needs 32,769 bytes in one piece"):
        fit.room_for_arena(load_board("esp32-s3"), task, tables, 32769)


def test_train_refuses_before_it_trains_and_names_the_largest_action(ipc, tmp_path):
    files = (ipc / "depot/domain.pddl", ipc / "depot/p11.pddl")
    done = caseplan("train", *files, "-o", tmp_path / "depot.cpk", "--board", "esp32")
    assert done.returncode == 2 and not (tmp_path / "depot.cpk").exists()
    assert "does not fit the ESP32" in done.stderr and "making problems" not in done.stderr
    assert "The action lift takes the most room: 960 ground actions" in done.stderr


@pytest.mark.parametrize(
    ("options", "refusal"),
    [
        (["--board=esp32", "--arena=12KB"], ""),
        (["--board=esp32-c3", "--arena=32768"], ""),
        (["--board=esp32-c3", "--arena=32770"], "arena needs 32,770 bytes in one piece"),
        (["--board=pico-w", "--arena=127KB"], "bytes of heap, and there are 200,320"),
    ],
)
def test_plan_runs_only_what_the_board_could(trained, options, refusal):
    done = caseplan("plan", trained("cart"), CART_PROBLEM, "--json", *options)
    assert done.returncode == (2 if refusal else 0) and refusal in done.stderr
    assert ("micropython" in done.stdout) == (not refusal)
