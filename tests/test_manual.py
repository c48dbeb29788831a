"""The examples in the README and in the planner's pages, and the links between all pages."""

import glob
import re
import shlex
import shutil
from pathlib import Path

import pytest
from typer.testing import CliRunner

from caseplan_host.cli import app
from caseplan_host.errors import InputError
from caseplan_host.toolchain import mpy

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *ROOT.glob("examples/*.md"), *ROOT.glob("docs/*.md")]


def page(name):
    return (ROOT / name).read_text(encoding="utf-8")


def blocks(name, language, after="", before="\0"):
    part = page(name).partition(before)[0].split(after or "\0")[-1]
    return [text for tag, text in re.findall(r"```(\w*)\n(.*?)```", part, re.S) if tag == language]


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
    [("README.md", "warehouse"), ("docs/api.md", "cart")],
)
def test_programs_print_what_their_comments_say(name, example, interpreter, trained):
    shutil.copy(trained(example), ".")
    source = "\n".join(blocks(name, "python"))
    Path("example.py").write_text(source)
    stated = re.findall(r"print\(.*  # (.*)", source)
    assert stated and interpreter.run(Path("example.py")).splitlines() == stated


def test_the_commands_and_that_a_seed_repeats_a_pack(trained):
    for line in "".join(blocks("docs/commands.md", "sh", before="## Keeping")).splitlines():
        run(line)
    assert Path("arm.cpk").read_bytes() == trained("arm").read_bytes()


@pytest.mark.parametrize(
    "command",
    [
        "train",
        "teach",
        "plan",
        "check",
        "explain",
        "inspect",
        "flash",
        "upload",
        "pull",
        "sim",
        "build",
    ],
)
def test_every_option_is_described(command):
    options = set(re.findall(r"--[a-z-]+", run(f"caseplan {command} --help")))
    assert options - set(re.findall(r"--[a-z-]+", page("docs/commands.md"))) <= {"--output"}


def test_every_section_is_described():
    sources = "".join(path.read_text(encoding="utf-8") for path in ROOT.glob("host/**/*.py"))
    described = set(re.findall(r"`([A-Z]{4})`", page("docs/pack-format.md")))
    assert set(re.findall(r'b"([A-Z]{4})"', sources)) == described


def test_the_feature_that_is_added(trained, monkeypatch):
    part, row, trial = blocks("docs/core.md", "python", "## Adding a feature")
    core = Path(shutil.copytree(ROOT / "shared/caseplan", "copy/caseplan")).resolve()
    (core / "improve/omission.py").write_text(part)
    features, last = core / "loading/features.py", "@_feature\ndef _local_search"
    features.write_text(features.read_text().replace(last, f"{row}\n\n{last}"))
    monkeypatch.setattr(mpy.caseplan, "__file__", str(core / "__init__.py"))
    shutil.copy(trained("arm"), ".")
    exec(trial, {})
    problem = "examples/arm/problems/swap-gear.pddl"
    assert "; cost = " in run(f"caseplan plan omit.cpk {problem} --heap 200KB")
    exec(trial.replace("[1] * planner.parts.w.actions", "[1]"), {})
    with pytest.raises(InputError, match="its suspects are inconsistent"):
        run(f"caseplan plan omit.cpk {problem} --heap 200KB")


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.relative_to(ROOT).as_posix())
def test_links_lead_somewhere(path):
    for target, anchor in re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", page(path)):
        linked = path.parent / target if target else path
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", page(linked), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
