"""From a new virtual board to learned cases back on the host, and every way that is refused."""

import json
import shutil
import subprocess
import sys
from binascii import crc32
from pathlib import Path

import pytest
import serial

from caseplan import Planner
from caseplan.pack import PLANNING, Pack
from caseplan.saving import write
from caseplan_host import packs
from caseplan_host.board import fit, installed, load_board, transaction
from caseplan_host.board.connection import Connection, connect
from caseplan_host.board.pulling import pull
from caseplan_host.board.remote import run_on_board
from caseplan_host.board.tailoring import mixes
from caseplan_host.errors import InputError
from caseplan_host.packs import solve
from caseplan_host.shipping.uploading import upload
from caseplan_host.tetris import SHIPPED
from caseplan_host.toolchain import mpy

ROOT = Path(__file__).parents[3]
PROBLEMS = sorted((ROOT / "examples/cart/problems").glob("*.pddl"))


def caseplan(*arguments, cwd=None):
    command = [sys.executable, "-m", "caseplan_host", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, cwd=cwd)
    assert done.returncode == 0, done.stderr
    return done.stdout


def plans(*arguments):
    return [
        json.loads(line)["plan"] for line in caseplan("plan", "--json", *arguments).splitlines()
    ]


def snapshot(board):
    with connect(board.port) as connection:
        connection.load("survey.py")
        return connection.call("(lambda: {p: digest(p) for p in files('') if p[-1] != '/'})")


def execute(board, code):
    with connect(board.port) as connection:
        return connection.execute(code)


def put(board, path, data):
    execute(board, f"with open({path!r}, 'wb') as file: file.write({data!r})")


def learn(board, pack):
    state, goal = packs.load(pack).sample()
    request = json.dumps({"state": state, "goal": goal[1:]})
    run_on_board(board.port, Path(solve.__file__), [pack, "learn"], request)


def variant(pack, tag=b"NOTE", data=b"retrained"):
    write(str(pack), PLANNING, {tag: data}, Pack(str(pack)))
    return pack


@pytest.fixture
def pack(trained, tmp_path):
    return Path(shutil.copy(trained("cart"), tmp_path))


@pytest.fixture
def board(start_board, uploaded_flash, tmp_path):
    """A virtual Pico with the core and the cart's pack."""
    return start_board(shutil.copy(uploaded_flash, tmp_path))


def refused(board, message, *arguments, **options):
    before = snapshot(board)
    with pytest.raises(InputError, match=message):
        upload(arguments[0], board.port, *arguments[1:], **options)
    assert snapshot(board) == before


def test_upload_plan_learn_save_reset_and_pull(virtual_board, pack, tmp_path):
    port = ("--port", virtual_board.port)
    assert "Self-test passed: a plan of" in caseplan("upload", pack, *port)
    assert "cart.cpk" in virtual_board.mpremote("ls")
    assert "pack.mpy" in virtual_board.mpremote("ls", ":/lib/caseplan")
    before = snapshot(virtual_board)
    assert plans(pack, *PROBLEMS, *port) == plans(pack, *PROBLEMS)
    assert snapshot(virtual_board) == before, "planning wrote to the flash"

    twin = shutil.copy(pack, tmp_path / "twin.cpk")
    assert plans(pack, *PROBLEMS, "--learn", *port) == plans(twin, *PROBLEMS, "--learn")
    assert pack.read_bytes() != twin.read_bytes()
    virtual_board.reset()
    caseplan("pull", *port, cwd=tmp_path)
    assert pack.read_bytes() == twin.read_bytes()


def test_a_tetris_pack_goes_beside_a_planner_and_its_program_plays(board, pack):
    port = ("--port", board.port)
    assert "Self-test passed: 50 moves" in caseplan("upload", "tetris", "--main", "tetris", *port)
    assert snapshot(board)["/cart.cpk"] == installed.digest(pack.read_bytes())
    with serial.Serial(board.port, timeout=60) as line:
        line.write(b"\x04")
        assert line.read_until(b"lines 0").endswith(b"-+\r\nlines 0")
    assert "passed" in upload(pack, board.port)


def test_a_second_upload_writes_no_file(board, pack):
    before = board.flash.read_bytes()
    upload(pack, board.port)
    assert board.flash.read_bytes() == before


def test_a_running_main_is_stopped_and_never_overwritten_unasked(board, pack):
    mine = b"import time\nwhile True:\n    print('mine')\n    time.sleep(0.01)\n"
    put(board, "/main.py", mine)
    board.reset(until=b"mine")
    upload(variant(pack), board.port)
    refused(board, "--replace-main", pack, "service", discard_cases=True)
    assert snapshot(board)["/main.py"] == installed.digest(mine)
    upload(pack, board.port, "service", replace_main=True)
    assert "def serve" in board.mpremote("cat", ":main.py")


def test_whatever_stops_main_says_so(board, pack, capsys, tmp_path):
    def said():
        return capsys.readouterr().err.count("main.py is not running")

    pull(pack, tmp_path / "pulled.cpk", board.port)
    assert said() == 0
    upload(pack, board.port, "service")
    assert said() == 1
    pull(pack, tmp_path / "pulled.cpk", board.port)
    assert said() == 1
    with pytest.raises(InputError, match="--replace-main"):
        upload(pack, board.port, "cart")
    assert said() == 1


def test_learned_cases_are_never_overwritten_unasked(board, pack):
    learn(board, pack)
    learned = snapshot(board)["/cart.cpk"]
    assert learned != installed.digest(pack.read_bytes())
    upload(pack, board.port, "service")
    assert snapshot(board)["/cart.cpk"] == learned
    refused(board, "has learned.*caseplan pull", variant(pack), "cart", replace_main=True)
    with pytest.raises(InputError, match="work of its own"):
        pull(pack, None, board.port)
    upload(pack, board.port, discard_cases=True)
    assert snapshot(board)["/cart.cpk"] == installed.digest(pack.read_bytes())


def test_cases_in_an_interrupted_save_count_as_learned(board, pack, tmp_path):
    learn(board, pack)
    learned = snapshot(board)["/cart.cpk"]
    execute(
        board, "import os; os.rename('/cart.cpk', '/cart.cpk.new'); open('/cart.cpk', 'w').close()"
    )
    refused(board, "has learned", variant(pack))
    pull(None, tmp_path / "saved.cpk", board.port)
    assert installed.digest((tmp_path / "saved.cpk").read_bytes()) == learned
    upload(pack, board.port, discard_cases=True)
    assert "/cart.cpk.new" not in snapshot(board)


def test_a_pack_of_unknown_origin_and_a_file_that_is_no_pack_are_kept(board, pack, tmp_path):
    execute(board, "import os; os.remove('/lib/caseplan/sent/cart.cpk')")
    refused(board, "may have learned", variant(pack))
    put(board, "/notes", b"calibration")
    refused(board, "/notes is not a pack", Path(shutil.copy(pack, tmp_path / "notes")))


def test_a_damaged_pack_is_replaced(board, pack):
    put(board, "/cart.cpk", pack.read_bytes()[:300])
    with pytest.raises(InputError, match=r"cart\.cpk is damaged"):
        pull(pack, None, board.port)
    assert "passed" in upload(pack, board.port)


def test_an_awkward_file_name_stays_text(board, pack, tmp_path):
    awkward = pack.rename(tmp_path / 'it\'s \\1 "café"); x.cpk')
    upload(awkward, board.port, "service")
    assert execute(board, "import main; print(main.PACK)") == f"{awkward.name}\n"
    with pytest.raises(InputError, match="several packs"):
        pull(None, None, board.port)
    (tmp_path / "back").mkdir()
    pull(awkward, tmp_path / "back", board.port)
    assert (tmp_path / "back" / awkward.name).read_bytes() == awkward.read_bytes()


def test_stale_sources_and_modules_go(board, pack):
    before = snapshot(board)
    put(board, "/lib/caseplan/pack.py", b"raise SystemError")
    put(board, "/lib/caseplan/tetris/gone.mpy", b"")
    upload(pack, board.port)
    assert snapshot(board) == before


def test_plan_refuses_a_board_with_another_pack_or_core(board, pack, tmp_path):
    with pytest.raises(InputError, match=r"other\.cpk is not on the board: run `caseplan upload"):
        learn(board, Path(shutil.copy(pack, tmp_path / "other.cpk")))
    put(board, "/lib/caseplan/aio.mpy", b"older")
    with pytest.raises(InputError, match="another version of caseplan"):
        learn(board, pack)
    with pytest.raises(InputError, match=r"a different cart\.cpk"):
        learn(board, variant(pack))


def test_a_full_flash_is_refused_before_anything_is_written(board, pack):
    fill = "while os.statvfs('/')[3] > 12: file.write(bytes(16000)); file.flush()"
    execute(board, f"import os\nwith open('/log', 'wb') as file:\n {fill}")
    refused(board, "flash is full .*mpremote rm", variant(pack))


def test_a_pack_that_does_not_fit_the_heap_replaces_nothing(board, pack):
    put(board, "/boot.py", b"import gc; gc.collect(); ballast = bytearray(gc.mem_free() - 45000)")
    refused(board, r"does not fit .* [\d,]+ too few. Train with --board pico", variant(pack))


def test_nor_does_one_that_was_wrongly_reckoned_to_fit(board, pack, monkeypatch):
    monkeypatch.setattr("caseplan_host.board.fit.check_attached", lambda *_: None)
    put(board, "/boot.py", b"import gc; gc.collect(); ballast = bytearray(gc.mem_free() - 45000)")
    refused(board, "do not fit .* nothing was changed", variant(pack))
    refused(board, "a main.py that does not learn", pack, "service")


def test_a_pack_that_fills_what_the_reserve_leaves_is_uploaded(start_board, trained, tmp_path):
    pack, esp32 = Path(shutil.copy(trained("warehouse"), tmp_path)), load_board("esp32")
    for _ in range(2):  # the section itself takes a few bytes
        reserve = esp32.heap - mixes(Planner(str(pack)), esp32)[-1].need.least
        write(str(pack), PLANNING, fit.room_section(esp32, reserve), Pack(str(pack)))
    board = start_board(tmp_path / "esp32.img", "esp32")
    assert "Self-test passed" in upload(pack, board.port)


def test_an_esp32_refuses_a_buffer_above_32_kb(start_board, pack, tmp_path):
    board = start_board(tmp_path / "esp32.img", "esp32-c3")
    strategy = Pack(str(pack)).read_words(b"PLAN")
    strategy[-1] = 16385
    refused(
        board, "arena needs 32,770 bytes.*--board esp32", variant(pack, b"PLAN", bytes(strategy))
    )


def test_a_pack_of_an_unknown_format_may_hold_learned_cases(board, pack):
    later = b"CPK\x1a\x63\0\1\11 in another layout"
    put(board, "/cart.cpk", later + crc32(later).to_bytes(4, "little"))
    refused(board, "has learned", variant(pack))


def test_a_garbled_transfer_replaces_nothing(board, pack, monkeypatch):
    encode = transaction.base64.b64encode
    with monkeypatch.context() as patch:
        patch.setattr(transaction, "base64", type("", (), {"b64encode": lambda b: encode(b[::-1])}))
        refused(board, "did not reach the board intact", variant(pack))


def test_a_core_that_answers_wrongly_replaces_nothing(board, pack, monkeypatch):
    sources = mpy.written_sources()
    right = b"return not cycle.depth or advance("
    assert right in sources["caseplan/planner.py"]
    sources["caseplan/planner.py"] = sources["caseplan/planner.py"].replace(right, b"return 1 or (")
    monkeypatch.setattr(mpy, "written_sources", lambda: sources)
    refused(board, "self-test failed", pack)


def test_a_module_that_would_hide_the_core_is_named(board, pack):
    put(board, "/caseplan.py", b"")
    refused(board, "/caseplan.py would hide", pack)


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (((1, 22, 2), 4614, False), "1.22.2 and caseplan needs 1.23"),
        (((1, 29, 0), 774, False), "machine code"),
    ],
)
def test_unsuitable_firmware_names_the_remedy(answer, message):
    class Old(Connection):
        def __init__(self):
            pass

        def execute(self, *_):
            return repr(answer)

    with pytest.raises(InputError, match=f"{message}.*caseplan flash"):
        installed.survey(Old())


def test_bad_input_is_refused_before_a_board_is_looked_for(pack, tmp_path):
    port = str(tmp_path / "no-port")
    (tmp_path / "broken.py").write_text("def (")
    with pytest.raises(InputError, match="does not compile"):
        upload(pack, port, str(tmp_path / "broken.py"))
    with pytest.raises(InputError, match="one of cafe, cart, service"):
        upload(pack, port, "servise")
    with pytest.raises(InputError, match="cannot be a pack's name"):
        upload(pack.rename(tmp_path / "main.py"), port)


def test_a_pack_can_be_pulled_again_until_another_is_uploaded(board, pack, tmp_path):
    original = Path(shutil.copy(pack, tmp_path / "original"))
    for _ in range(2):
        learn(board, pack)
        assert "Pulled" in pull(pack, None, board.port)
    (tmp_path / "again").mkdir()
    upload(original.rename(tmp_path / "again/cart.cpk"), board.port, discard_cases=True)
    with pytest.raises(InputError, match="work of its own"):
        pull(pack, None, board.port)


def test_a_board_that_has_learned_does_not_answer_for_other_cases(board, pack):
    learn(board, pack)
    with pytest.raises(InputError, match=r"a different cart\.cpk"):
        learn(board, variant(pack, b"CASE", b""))


def test_a_bundled_program_must_suit_the_pack(board, pack, trained):
    refused(board, "a planning pack", pack, "tetris")
    refused(board, "a Tetris pack", SHIPPED, "service")
    refused(board, "cart is for another pack", trained("arm"), "cart")


@pytest.mark.parametrize(
    ("path", "data", "cause"),
    [
        ("/cart.cpk", b"", r"board's cart\.cpk is empty"),
        ("/cart.cpk", b"CPK\x1a\1\0", r"board's cart\.cpk is damaged"),
        ("/lib/caseplan/__init__.mpy", b"M\5\2\x1f ", r"stale or damaged .*incompatible \.mpy"),
    ],
)
def test_a_broken_file_on_the_board_is_named_and_upload_mends_it(board, pack, path, data, cause):
    put(board, path, data)
    with pytest.raises(InputError, match=f"{cause}.*caseplan upload"):
        learn(board, pack)
    if path == "/cart.cpk":
        with pytest.raises(InputError, match=cause):
            pull(None, None, board.port)
    assert "passed" in upload(pack, board.port)


def test_a_core_that_is_absent_is_said_to_be(virtual_board, pack):
    virtual_board.mpremote("cp", pack, ":")
    with pytest.raises(InputError, match="caseplan is not on the board"):
        learn(virtual_board, pack)


def test_a_flash_with_no_room_for_two_cores_keeps_the_one_that_it_has(board, trained, capsys):
    fill = "while os.statvfs('/')[3] > 60: file.write(bytes(16000)); file.flush()"
    execute(board, f"import os\nwith open('/log', 'wb') as file:\n {fill}")
    assert "Self-test passed" in upload(trained("arm"), board.port)
    assert "keeps the one that it has" in capsys.readouterr().err
