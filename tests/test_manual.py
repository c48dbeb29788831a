"""The examples in the README and in the planner's pages, and the links between all pages."""

import glob
import re
import shlex
import shutil
from pathlib import Path

import pytest
from typer.testing import CliRunner

from caseplan.pack import Pack
from caseplan_host.cli import app

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *ROOT.glob("examples/*.md"), *ROOT.glob("docs/*.md")]


def page(name):
    return (ROOT / name).read_text(encoding="utf-8")


def blocks(name, language):
    return [
        text for tag, text in re.findall(r"```(\w*)\n(.*?)```", page(name), re.S) if tag == language
    ]


def run(line, *more):
    program, *words = shlex.split(line)
    arguments = [each for word in words for each in sorted(glob.glob(word)) or [word]]
    done = CliRunner().invoke(app, [*arguments, *more], catch_exceptions=False)
    assert program == "caseplan" and done.exit_code == 0, done.output
    return done.stdout


@pytest.fixture(autouse=True)
def clone(tmp_path, monkeypatch):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)


def test_the_tutorial(start_board, uploaded_flash, tmp_path):
    for text in blocks("docs/tutorial.md", "lisp") + blocks("docs/tutorial.md", "python"):
        Path(text.split()[1]).write_text(text)
    train, inspect, plan, simulate, upload = "".join(blocks("docs/tutorial.md", "sh")).splitlines()
    assert "Constant   path, socket\n" in run(train)
    assert "Guarantee" in run(inspect)
    assert run(plan) == run(simulate)
    board = start_board(shutil.copy(uploaded_flash, tmp_path))
    run(upload, "--port", board.port)
    (printed,) = blocks("docs/tutorial.md", "")
    assert board.mpremote("exec", "import main").splitlines() == printed.splitlines()


@pytest.mark.parametrize(
    ("name", "example"),
    [("README.md", "warehouse"), ("docs/api.md", "cart"), ("docs/effort.md", "cart")],
)
def test_programs_print_what_their_comments_say(name, example, interpreter, trained):
    shutil.copy(trained(example), ".")
    source = "\n".join(blocks(name, "python"))
    Path("example.py").write_text(source)
    stated = re.findall(r"print\(.*  # (.*)", source)
    assert stated and interpreter.run(Path("example.py")).splitlines() == stated


def test_the_commands_and_that_a_seed_repeats_a_pack(trained):
    for line in "".join(blocks("docs/commands.md", "sh")).splitlines():
        run(line)
    assert Path("arm.cpk").read_bytes() == trained("arm").read_bytes()


@pytest.mark.parametrize(
    "command", ["train", "plan", "check", "inspect", "flash", "upload", "pull", "sim", "build"]
)
def test_every_option_is_described(command):
    options = set(re.findall(r"--[a-z-]+", run(f"caseplan {command} --help")))
    assert options - set(re.findall(r"--[a-z-]+", page("docs/commands.md"))) <= {"--output"}


def test_every_section_is_described(trained):
    table = (
        page("docs/pack-format.md").split("## A planning pack's sections")[1].split("\nA pol")[0]
    )
    tags = {tag.encode() for tag in re.findall(r"`([A-Z]{4})`", table)}
    assert tags == set(Pack(str(trained("arm"))).sections)


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.relative_to(ROOT).as_posix())
def test_links_lead_somewhere(path):
    for target, anchor in re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", page(path)):
        linked = path.parent / target if target else path
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", page(linked), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
