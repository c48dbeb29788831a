"""The power is cut at every flash write of a save and of an upload, and again in recovery."""

import json
import tempfile
from pathlib import Path

import pytest

from caseplan.pack import PLANNING
from caseplan.saving import write
from caseplan_host.board import transaction
from caseplan_host.board.connection import Connection, connect
from caseplan_host.toolchain import ScriptError, micropython, mpy

FORMATS = ["littlefs", 512, 4096]

PUT = """
import os
def put(path, data):
    parts = path.split("/")
    for depth in range(2, len(parts)):
        try:
            os.mkdir("/".join(parts[:depth]))
        except OSError:
            pass
    with open(path, "wb") as file:
        file.write(data)
"""

# Takes every free cluster that a mistake could have left under a file that is still in use.
SCRIBBLE = """
import os
with open("/scribble", "wb") as file:
    file.write(b"#" * 20 * os.statvfs('/')[0])
"""

pytestmark = pytest.mark.slow


def putting(files):
    return [PUT, *(f"put({path!r}, {data!r})" for path, data in files.items())]


def cut_everywhere(**job):
    output = micropython().run(
        Path(__file__).with_name("power_cuts.py"), stdin=json.dumps(job), heap=4 << 20
    )
    return [json.loads(line) for line in output.splitlines()]


def saving(mark, size):
    return f"""
from caseplan.pack import Pack
from caseplan.saving import Saver
Saver(Pack("/a robot.cpk")).save([(b"CASE", b"{mark}" * {size})])
"""


LOOK_AT_PACK = """
from caseplan.pack import Pack
pack = Pack("/a robot.cpk")
assert pack.read(b"TASK") == bytes(range(256)) * 3
cases = bytes(pack.read(b"CASE"))
assert cases == cases[:1] * len(cases)
seen = chr(cases[0])
"""


def save_job(form, neighbours, change):
    wanted = [f"caseplan/{name}.py" for name in ("__init__", "compat", "pack", "saving")]
    core = mpy.compiled_files(
        {name: mpy.core_sources(mpy.BYTECODE)[name] for name in wanted}, mpy.BYTECODE
    )
    with tempfile.NamedTemporaryFile() as file:
        write(file.name, PLANNING, {b"TASK": bytes(range(256)) * 3, b"CASE": b"a" * 900})
        first = Path(file.name).read_bytes()
    others = {f"/n{number}": b"" for number in range(neighbours)}
    return {
        "format": form,
        "setup": [
            *putting({f"/lib/{name}": code for name, code in core.items()}),
            *putting({"/a robot.cpk": first}),
            *putting(others),
        ],
        "change": [change],
        "recover": [saving("c", 300)],
        "look": [LOOK_AT_PACK],
        "onward": [saving("d", 100), SCRIBBLE, LOOK_AT_PACK],
    }


# With enough neighbours, FAT has the pack and its staged file in different directory sectors.
@pytest.mark.parametrize(
    ("form", "neighbours"), [("littlefs", 0), (512, 0), (512, 16), (4096, 130)]
)
def test_a_save_leaves_the_old_pack_or_the_new(form, neighbours):
    lines = cut_everywhere(**save_job(form, neighbours, saving("b", 1500)))
    firsts = "".join(line[0][0] for line in lines)
    assert len(firsts) > 5
    assert firsts[0] == "a" and firsts[-1] == "b" and firsts == "".join(sorted(firsts))
    for (first, _), *seconds in lines[1:]:
        assert {seen for seen, _ in seconds} == {first, "c"}
    assert {onward for line in lines for _, onward in line} == {"d"}


def test_the_cuts_catch_a_plain_rename_on_fat():
    plain = """
import os, caseplan.saving
caseplan.saving._install = lambda staged, path, _: os.rename(staged, path)
"""
    with pytest.raises(ScriptError, match=r"PackError|ENOENT|EIO"):
        cut_everywhere(**save_job(512, 16, plain + saving("b", 1500)))


def version(mark, extension=".mpy"):
    """A small core and a pack, each of which says which upload it came with."""
    sources = {
        f"caseplan/{name}.py": f"MARK = {mark!r}\n# {'padding ' * 20}\n".encode()
        for name in ("__init__", "room/__init__", "room/long_module_name", f"only_{mark}")
    }
    core = mpy.compiled_files(sources, mpy.BYTECODE) if extension == ".mpy" else sources
    files = {f"/lib/{name}": data for name, data in core.items()}
    return {"/a robot.cpk": mark.encode() * 700, **files}


LOOK_AT_UPLOAD = """
import os, sys
try:
    import caseplan
    from caseplan.room import long_module_name
except ImportError:
    assert "a robot.cpk" not in os.listdir("/")
    seen = "nothing"
else:
    seen = long_module_name.MARK
    assert caseplan.MARK == sys.modules["caseplan.room"].MARK == seen
    with open("/a robot.cpk") as file:
        assert file.read() == seen * 700
    only = [name.split(".")[0] for name in os.listdir("/lib/caseplan") if name.startswith("only")]
    assert only == ["only_" + seen], only
"""


class Recorder(Connection):
    """Notes what the real upload sends, and answers its questions as a given board would."""

    def __init__(self, real, fat):
        self.sent, self.real, self.fat = [], real, fat

    def reset(self):
        self.sent.append(None)
        self.real.reset()

    def execute(self, code, listen=None, timeout=None):
        self.sent.append(code)
        return repr(self.fat) if code == "print(repr(is_fat()))" else self.real.execute(code)


@pytest.mark.parametrize("before", [None, ".mpy", ".py"], ids=["new board", "uploaded", "mip"])
@pytest.mark.parametrize("form", FORMATS)
def test_an_upload_leaves_all_the_old_files_or_all_the_new(virtual_board, form, before):
    old, new = version("old", before) if before else {}, version("new")
    obsolete = [path for path in old if path not in new]
    with connect(virtual_board.port) as real:
        for code in putting(old):
            real.execute(code)
        board = Recorder(real, form != "littlefs")
        transaction.begin(board)
        transaction.stage(board, new)
        transaction.commit(board, new, obsolete)
        upload, board.sent = board.sent, []
        transaction.begin(board)  # how the next upload will start
    lines = cut_everywhere(
        format=form,
        setup=putting(old),
        change=upload,
        recover=["try:\n import caseplan\nexcept ImportError:\n pass"],
        look=[LOOK_AT_UPLOAD],
        onward=[SCRIBBLE, *board.sent[:3], SCRIBBLE.replace("/s", "/t"), LOOK_AT_UPLOAD],
    )
    firsts = [line[0][0] for line in lines]
    turn = firsts.index("new")
    assert turn > 10
    assert firsts == ["old" if before else "nothing"] * turn + ["new"] * (len(firsts) - turn)
    assert sum(len(line) > 1 for line in lines) > 5, "recovery was never cut"
    for line in lines:
        assert {seen for pair in line for seen in pair} == {line[0][0]}
