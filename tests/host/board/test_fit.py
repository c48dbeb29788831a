"""Whether a pack fits a board, as `train --board` and `plan --board` judge it."""

import re
import subprocess
import sys
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import pytest

from caseplan import Planner
from caseplan.model.strategy import GROUND_GOALS, LIFTED_GOALS, LOCAL_SEARCH
from caseplan_host import packs
from caseplan_host.board import fit, load_board
from caseplan_host.board.catalog import recognise
from caseplan_host.board.heap import Reckoning
from caseplan_host.board.tailoring import mixes, quickest
from caseplan_host.errors import InputError
from caseplan_host.training.candidates import Candidates, Options
from tools.bench.robots import machines

CART = Path(__file__).parents[3] / "examples/cart"
CART_PROBLEM = CART / "problems/new-order.pddl"


def caseplan(*arguments):
    command = [sys.executable, "-m", "caseplan_host", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=300)


def least(planner, board):
    return mixes(planner, board)[-1].need.least


@pytest.mark.parametrize("example", ["cart", "arm+lifted"])
@pytest.mark.parametrize("learn", [False, True])
def test_the_arena_that_there_is_room_for_fits_the_board(trained, example, learn):
    planner = Planner(trained(example), learn)
    arenas = []
    for heap in range(40_000, 200_000, 5000):
        board = replace(load_board("esp32"), heap=heap)
        arenas.append(fit.room_for_arena(board, 8192, planner))
        if 0 < arenas[-1] < 32768:
            sized = Planner(trained(example), learn, arena=arenas[-1] & ~1)
            # A large arena allows longer plans, which the pack's own does not.
            assert least(sized, board) + 8192 <= heap + 4700
    assert arenas == sorted(arenas) and arenas[0] == 0 and arenas[-1] == 32768


def test_an_esp32_keeps_machine_code_out_of_its_heap_while_it_can(trained):
    planner, esp32 = Planner(trained("warehouse")), load_board("esp32")
    shared, usual, apart = (
        Reckoning(planner, replace(esp32, code_memory=size)).need(())
        for size in (0, esp32.code_memory, 1 << 20)
    )
    assert shared.least - usual.least == esp32.code_memory
    assert apart.machine_code == 0 < usual.machine_code


def test_a_tight_heap_costs_time_before_it_costs_a_refusal(trained):
    planner, pico = Planner(trained("warehouse")), load_board("pico")
    usual, *_, smallest = mixes(planner, pico)
    between = quickest(planner, pico, (usual.need.least + smallest.need.least) // 2)
    assert quickest(planner, pico, pico.heap) == usual
    assert usual.need.least > between.need.least > smallest.need.least
    assert 1 < usual.slower < 1.15 and usual.slower < between.slower < smallest.slower


def test_the_room_that_a_large_kernel_leaves_goes_to_small_ones(trained):
    planner, board = Planner(trained("warehouse")), load_board("esp32-c3")
    above, below = max(
        pairwise(mixes(planner, board)), key=lambda p: p[0].need.least - p[1].need.least
    )
    between = quickest(planner, board, above.need.least - 1)
    assert below.need.least < between.need.least < above.need.least
    assert between.slower < below.slower and set(between.cold) < set(below.cold)


def test_the_kernels_for_a_full_store_are_quick_though_training_met_few_jobs(trained):
    pico = load_board("pico")
    kernels = Reckoning(Planner(trained("cafe"), learn=True), pico).kernels.keys()
    hot = kernels - set(fit.core_for(trained("cafe"), pico).cold)
    assert {"cases.symmetry._rename", "memory.injury.choose_victim"} <= hot < kernels


def test_a_reserve_is_left_and_honoured(tmp_path):
    files = (CART / "domain.pddl", *sorted(CART.glob("sample*.pddl")), "-o", tmp_path / "cart.cpk")
    assert "needs --board" in caseplan("train", *files, "--reserve=50KB").stderr
    done = caseplan("train", *files, "--board=pico-w", "--reserve=150KB")
    assert done.returncode == 2 and "153,600 reserved are" in done.stderr
    done = caseplan("train", *files, "--board=pico-w", "--reserve=109KB", "--budget=2KB")
    assert "less 111,616 reserved" in done.stdout and "cannot learn there" in done.stdout
    plan = ("plan", files[-1], CART_PROBLEM, "--board=pico-w")
    assert caseplan(*plan).returncode == 0
    assert "beside the 111,616 reserved" in caseplan(*plan, "--learn").stderr
    planner = Planner(files[-1])
    machine = "Raspberry Pi Pico W with RP2040"
    fit.check_attached(fit.attached(machine, "armv6m", 195_000), planner)
    fit.check_attached(fit.attached(machine, "x64", 195_000), planner)
    with pytest.raises(InputError, match="reserved"):
        fit.check_attached(fit.attached(machine, "armv6m", 150_000), planner)


def test_a_pack_is_judged_by_the_tables_that_it_will_load(trained, tmp_path):
    # Cases with variables need an index, for which this board has no room.
    task = packs.load(trained("arm")).task
    roomy = Candidates(task, Options(2048, board=load_board("pico")), tmp_path)
    lean = least(Planner(tmp_path / "1.cpk", arena=4096), load_board("pico"))
    small = replace(load_board("pico"), heap=lean + 500)
    squeezed = Candidates(task, Options(2048, board=small, reserve=0), tmp_path)
    assert (roomy.per_goal, squeezed.per_goal) == (LIFTED_GOALS, GROUND_GOALS)


def test_a_store_above_32_kb_suits_a_pico_and_no_esp32(trained, tmp_path):
    task = packs.load(trained("cart")).task
    for board, budget in (("pico", 32769), ("esp32-s3", 32768)):
        assert Candidates(task, Options(budget, board=load_board(board)), tmp_path).most_arena
    with pytest.raises(InputError, match="case store needs 32,769 bytes in one piece"):
        Candidates(task, Options(32769, board=load_board("esp32-s3")), tmp_path)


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
        (["--board=pico-w", "--arena=127KB"], "bytes of heap, and there are 187,600"),
    ],
)
def test_plan_runs_only_what_the_board_could(trained, options, refusal):
    done = caseplan("plan", trained("cart"), CART_PROBLEM, "--json", *options)
    assert done.returncode == (2 if refusal else 0) and refusal in done.stderr
    assert ("micropython" in done.stdout) == (not refusal)


@pytest.mark.parametrize(
    ("machine", "name"),
    [
        ("Raspberry Pi Pico with RP2040", "pico"),
        ("Raspberry Pi Pico W with RP2040", "pico-w"),
        ("Raspberry Pi Pico2 with RP2350", "pico2"),
        ("Raspberry Pi Pico 2 W with RP2350", "pico2-w"),
        ("Seeed XIAO RP2040 with RP2040", "pico"),
        ("Generic ESP32 module with ESP32", "esp32"),
        ("Generic ESP32S3 module with Octal-SPIRAM with ESP32S3", "esp32-s3"),
        ("ESP32C3 module with ESP32C3", "esp32-c3"),
        ("A virtual ESP32-S3", "esp32-s3"),
        ("PYBv1.1 with STM32F405RG", None),
    ],
)
def test_a_board_is_reckoned_as_what_it_is(machine, name):
    assert recognise(machine) == (name and load_board(name))


def beside_wifi(example, reserve, tmp_path, board="esp32"):
    folder, pack = Path(__file__).parents[3] / "examples" / example, tmp_path / "p.cpk"
    files = [folder / "domain.pddl", *sorted(folder.glob("sample*.pddl"))]
    done = caseplan("train", *files, "-o", pack, "--budget=2KB", f"--board={board}", reserve)
    return done.stdout + done.stderr, Planner(pack).parts


def test_on_a_tight_board_a_lone_robot_keeps_its_routes_before_its_schedules(tmp_path):
    said, parts = beside_wifi("warehouse", "--reserve=50KB", tmp_path)
    assert parts.routes and not parts.timing and "Overlap    none" in said
    said, parts = beside_wifi("warehouse", "--reserve=56KB", tmp_path)
    assert not parts.routes and "no room for routes" in said
    said, parts = beside_wifi("warehouse", "--reserve=20KB", tmp_path)
    assert parts.routes and parts.timing and "cannot learn" not in said


@pytest.mark.parametrize(
    ("reserve", "kept", "learns"), [(8, True, True), (120, False, True), (135, False, False)]
)
def test_learning_and_local_search_come_before_cases_for_single_goals(
    ipc, tmp_path, reserve, kept, learns
):
    files = (ipc / "blocks/domain.pddl", ipc / "blocks/probBLOCKS-12-0.pddl", "-o", tmp_path / "p")
    said = caseplan("train", *files, "--budget=2KB", "--board=pico", f"--reserve={reserve}KB")
    parts = Planner(tmp_path / "p").parts
    assert (bool(parts.cases), "cannot learn" not in said.stdout) == (kept, learns)
    assert parts.strategy.passes & LOCAL_SEARCH


@pytest.mark.parametrize("reserve", [42, 44, 50])
def test_near_the_edge_a_pack_is_trained_and_then_fits(tmp_path, reserve):
    samples = [tmp_path / f"{number}.pddl" for number in range(3)]
    for path, job in zip(samples, machines.draw("warehouse", "sample", 3), strict=True):
        path.write_text(str(job))
    options = ("-o", tmp_path / "p", "--budget=2KB", "--board=esp32", f"--reserve={reserve}KB")
    assert "Fits" in caseplan("train", machines.domain_of("warehouse"), *samples, *options).stdout
    assert caseplan("plan", tmp_path / "p", samples[0], "--board=esp32").returncode == 0


def test_the_time_in_the_report_is_that_of_a_tight_board(tmp_path):
    def times(reserve):
        said, _ = beside_wifi("warehouse", reserve, tmp_path, "pico")
        slower = re.search(r"([\d.]+) times as slow", said)
        return int(re.search(r"about (\d+) ms", said)[1]), slower and float(slower[1])

    (usual, unslowed), (tight, slower) = times("--reserve=8KB"), times("--reserve=105KB")
    assert unslowed is None and tight / usual == pytest.approx(slower, rel=0.1)


@pytest.mark.parametrize(
    ("example", "board", "learns"),
    [
        ("cart", "esp32", True),
        ("arm", "esp32", True),
        ("cafe", "esp32", False),
        ("warehouse", "esp32-c3", True),
    ],
)
def test_the_examples_fit_beside_wifi(tmp_path, example, board, learns):
    said, parts = beside_wifi(example, "--reserve=50KB", tmp_path, board)
    assert (
        "Fits" in said
        and "no room" not in said
        and bool(parts.timing) == (example in ("cafe", "warehouse"))
    )
    needed = fit.heap_needed(tmp_path / "p.cpk", load_board(board), learns)
    assert needed + 50 * 1024 <= load_board(board).heap
