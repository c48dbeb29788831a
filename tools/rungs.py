"""The 32-bit builds of MicroPython that the tests use: `python -m tools.rungs` installs them.

They are Debian's, unpacked into the user's cache. This needs apt and dpkg, but not root, and it
changes nothing in the system's own package lists.
"""

import dataclasses
import fcntl
import functools
import shutil
import subprocess
import tempfile
from pathlib import Path

from caseplan_host.errors import InputError
from caseplan_host.runtime import Interpreter
from caseplan_host.runtime.cache import cached

_SUITE = "trixie"
_KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"
_PACKAGES = (
    *("micropython", "libc6", "libgcc-s1", "libffi8"),
    *("libmbedcrypto16", "libmbedtls21", "libmbedx509-7"),
)


class MissingRung(Exception):
    """This computer cannot provide the interpreter."""


@functools.cache
def unix32() -> Interpreter:
    """The i386 build: a board's word size and heap blocks, at the host's speed."""
    loader = _loader("i386", "i386-linux-gnu", "ld-linux.so.2")
    try:
        return Interpreter.probe(*loader)
    except InputError:  # the processor or the kernel does not run i386 programs
        return _probe(_qemu("i386"), *loader)


@functools.cache
def armv6m() -> Interpreter:
    """The armhf build under qemu, given the very `.mpy` files that a Pico gets."""
    loader = _loader("armhf", "arm-linux-gnueabihf", "ld-linux-armhf.so.3")
    return dataclasses.replace(_probe(_qemu("arm"), *loader), arch="armv6m")


def _probe(*command: str) -> Interpreter:
    try:
        return Interpreter.probe(*command)
    except InputError as error:
        raise MissingRung(str(error)) from error


def _loader(arch: str, triplet: str, loader: str) -> tuple[str, ...]:
    root = _unpack(f"micropython-{arch}", arch, _PACKAGES)
    libraries = root / "usr/lib" / triplet
    program = root / "usr/bin/micropython"
    return str(libraries / loader), "--library-path", str(libraries), str(program)


def _qemu(arch: str) -> str:
    if found := shutil.which(f"qemu-{arch}-static") or shutil.which(f"qemu-{arch}"):
        return found
    wanted = ("./usr/bin/qemu-arm", "./usr/bin/qemu-i386")  # statically linked
    root = _unpack("qemu", _call("dpkg", "--print-architecture").strip(), ("qemu-user",), wanted)
    return str(root / f"usr/bin/qemu-{arch}")


def _unpack(name: str, arch: str, packages: tuple[str, ...], only: tuple[str, ...] = ()) -> Path:
    def fill(root: Path) -> None:
        with tempfile.TemporaryDirectory() as scratch:
            for package in _download(Path(scratch), arch, packages):
                archive = subprocess.Popen(
                    ["dpkg-deb", "--fsys-tarfile", package], stdout=subprocess.PIPE
                )
                with archive:
                    subprocess.run(["tar", "-xC", root, *only], stdin=archive.stdout, check=True)

    # Test workers start together, and one download is enough.
    with open(cached("locks", lambda _: None) / name, "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        return cached(f"{_SUITE}-{name}", fill)


def _download(folder: Path, arch: str, packages: tuple[str, ...]) -> list[Path]:
    (folder / "lists/partial").mkdir(parents=True)
    (folder / "status").touch()
    (folder / "sources.list").write_text(f"deb [signed-by={_KEYRING}] {_mirror()} {_SUITE} main\n")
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
    _call(*apt, "update", "--error-on=any")
    _call(*apt, "download", *packages, cwd=folder)
    return sorted(folder.glob("*.deb"))


def _mirror() -> str:
    """The Debian archive in this computer's apt sources: the one that serves its own release."""
    release = _call("sh", "-c", '. /etc/os-release && echo "$ID $VERSION_CODENAME"').split()
    targets = ("apt-get", "indextargets", "--no-release-info", "--format", "$(RELEASE) $(REPO_URI)")
    mirrors = [
        uri
        for suite, uri in map(str.split, _call(*targets).splitlines())
        if release == ["debian", suite]
    ]
    if not mirrors:
        raise MissingRung("the apt sources name no Debian mirror")
    return max(mirrors, key=lambda uri: uri.rstrip("/").endswith("/debian"))


def _call(*command: str, cwd: Path | None = None) -> str:
    try:
        done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    except FileNotFoundError as error:
        raise MissingRung(f"{command[0]} is not installed") from error
    if done.returncode:
        raise MissingRung(f"{command[0]} failed: {done.stderr.strip()}")
    return done.stdout


def main() -> None:
    for rung in (unix32, armv6m):
        try:
            print(f"{rung.__name__}: MicroPython {rung().version}")
        except MissingRung as error:
            print(f"{rung.__name__}: not available, so its tests will skip ({error})")


if __name__ == "__main__":
    main()
