"""Debian's packages, unpacked into a folder.

This needs apt and dpkg, but not root, and it changes nothing in the system's own package lists.
"""

import shutil
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

from filelock import FileLock

from caseplan_host.toolchain.cache import cached

SUITE = "trixie"
_KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"


class MissingInterpreter(Exception):
    """This computer cannot provide the interpreter."""


def once(name: str, fill: Callable[[Path], None]) -> Path:
    """The cache's folder `name`. Test workers start together, and only one of them fills it."""
    with FileLock(cached("locks", lambda _: None) / name):
        return cached(f"{SUITE}-{name}", fill)


def own_architecture() -> str:
    return call("dpkg", "--print-architecture").strip()


def unpack(
    root: Path, arch: str, packages: Sequence[str], only: Sequence[str] = (), suite: str = SUITE
) -> None:
    """Put the packages' files under `root`: all of them, or `only` some."""
    with tempfile.TemporaryDirectory() as scratch:
        call(*_apt(Path(scratch), "deb", suite, arch), "download", *packages, cwd=scratch)
        for package in sorted(Path(scratch).glob("*.deb")):
            command = ["dpkg-deb", "--fsys-tarfile", package]
            with subprocess.Popen(command, stdout=subprocess.PIPE) as archive:
                subprocess.run(["tar", "-xC", root, *only], stdin=archive.stdout, check=True)


def micropython_source() -> Path:
    """The tree of Debian's source package, without Debian's patches."""

    def fill(root: Path) -> None:
        with tempfile.TemporaryDirectory() as scratch:
            apt = _apt(Path(scratch), "deb-src", SUITE, own_architecture())
            call(*apt, "source", "--download-only", "micropython", cwd=scratch)
            (archive,) = Path(scratch).glob("*.orig.tar.*")
            shutil.unpack_archive(archive, Path(scratch, "tree"))
            (tree,) = Path(scratch, "tree").iterdir()
            for part in ("extmod", "lib", "py", "shared", "tools"):
                shutil.move(tree / part, root)

    return once("micropython-source", fill)


def _apt(folder: Path, kind: str, suite: str, arch: str) -> list[str]:
    """An apt-get whose up-to-date lists are in `folder`."""
    (folder / "lists/partial").mkdir(parents=True)
    (folder / "status").touch()
    (folder / "sources.list").write_text(
        f"{kind} [signed-by={_KEYRING}] {_mirror()} {suite} main\n"
    )
    settings = {
        "Dir::Etc::SourceList": folder / "sources.list",
        "Dir::Etc::SourceParts": "-",
        "Dir::State": folder,
        "Dir::State::status": folder / "status",
        "Dir::Cache": folder,
        "APT::Architecture": arch,
        "APT::Architectures": arch,
        "Acquire::Languages": "none",
        "Acquire::Retries": 3,
    }
    apt = ["apt-get", *(f"-o{key}={value}" for key, value in settings.items())]
    call(*apt, "update", "--error-on=any")
    return apt


def _mirror() -> str:
    """The Debian archive in this computer's apt sources: the one that serves its own release."""
    release = call("sh", "-c", '. /etc/os-release && echo "$ID $VERSION_CODENAME"').split()
    targets = ("apt-get", "indextargets", "--no-release-info", "--format", "$(RELEASE) $(REPO_URI)")
    mirrors = [
        uri
        for suite, uri in map(str.split, call(*targets).splitlines())
        if release == ["debian", suite]
    ]
    if not mirrors:
        raise MissingInterpreter("the apt sources name no Debian mirror")
    return max(mirrors, key=lambda uri: uri.rstrip("/").endswith("/debian"))


def call(*command: str, cwd: Path | str | None = None) -> str:
    """Return what a program prints. If it is missing or fails, so is the rung."""
    try:
        done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    except FileNotFoundError as error:
        raise MissingInterpreter(f"{command[0]} is not installed") from error
    if done.returncode:
        raise MissingInterpreter(f"{command[0]} failed: {done.stderr.strip()}")
    return done.stdout
