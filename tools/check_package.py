"""Install caseplan as a user would, from a built wheel and from a git URL, and use it.

Everything happens outside the checkout, with an empty cache. The git URL gives the last commit.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


class User:
    """Someone with a new virtual environment and no checkout."""

    def __init__(self, home: Path) -> None:
        self.home = home
        self.programs = home / "venv/bin"
        self.environment = {k: v for k, v in os.environ.items() if k != "PYTHONPATH"}
        self.environment["CASEPLAN_CACHE"] = str(home / "cache")
        venv.create(home / "venv", with_pip=True)

    def run(self, program: str, *arguments: object) -> str:
        began = time.monotonic()
        command = [str(self.programs / program), *map(str, arguments)]
        done = subprocess.run(
            command, cwd=self.home, env=self.environment, capture_output=True, text=True
        )
        if done.returncode:
            sys.exit(f"{' '.join(command)} failed:\n{done.stdout}{done.stderr}")
        print(f"{time.monotonic() - began:5.0f} s  {program} {arguments[0]}", flush=True)
        return done.stdout

    def expect(self, wanted: str, *arguments: object) -> None:
        if wanted not in (output := self.run("caseplan", *arguments)):
            sys.exit(f"caseplan {arguments[0]} did not print {wanted!r}:\n{output}")

    def try_out(self) -> None:
        self.expect("Sun ", "demo")
        self.expect('"moves": 200', "tetris", "play", "--games=1", "--max-moves=200", "--json")
        (cart,) = self.home.glob("venv/lib/*/site-packages/caseplan_host/data/examples/cart")
        files = (cart / "domain.pddl", *sorted(cart.glob("sample*.pddl")))
        self.run("caseplan", "train", *files, "-o", "cart.cpk", "--empty", "--cases", "whole")
        flash = self.home / "flash.img"
        flash.unlink(missing_ok=True)
        command = [self.programs / "caseplan", "sim", "--flash", flash]
        with subprocess.Popen(
            command, cwd=self.home, env=self.environment, stdout=subprocess.PIPE, text=True
        ) as board:
            try:
                assert board.stdout
                port = f"--port={board.stdout.readline().strip()}"
                self.expect("Self-test passed", "upload", "cart.cpk", "--main=service", port)
                self.expect("Self-test passed", "upload", "tetris", port)
                self.expect(json.dumps("solved"), "plan", "cart.cpk", files[1], "--json", port)
            finally:
                board.terminate()


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch)
        build = [sys.executable, "-m", "build", "--outdir", home, ROOT]  # by way of the sdist
        subprocess.run(build, check=True, cwd=home, stdout=subprocess.DEVNULL)
        user = User(home)
        print("From a wheel")
        user.run("pip", "install", "--no-compile", *home.glob("*.whl"))
        user.try_out()
        print("From a git URL")
        user.run("pip", "uninstall", "--yes", "caseplan")
        user.run("pip", "install", "--no-compile", f"git+{ROOT.as_uri()}")
        user.expect("Sun ", "demo")


if __name__ == "__main__":
    main()
