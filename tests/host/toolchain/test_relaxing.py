"""Relaxed machine code does what mpy-cross's own does, on an emulated Cortex-M0+."""

import os
import subprocess
from random import Random

import pytest

from caseplan_host.toolchain import mpy, thumb
from caseplan_host.toolchain.thumb.container import machine_code, rewrite_kernels
from caseplan_host.toolchain.thumb.decoding import decode

CONSTANTS = (
    0,
    1,
    7,
    8,
    31,
    255,
    256,
    257,
    0xFFFF,
    0x10000,
    0x12345678,
    0x1FFFFFFF,
    0x3FFFFFFE,
    -1,
    -256,
    -70000,
)
MASKS = (1, 2, 15, 64, 255, 0x3FF, 0x8000, 0xFFFFFF)
RELATIONS = ("<", "<=", "==", "!=", ">", ">=")
VARIABLES = "abcdefgh"  # more than there are registers for

MAIN = """
for a, b in ((0, 0), (1, 255), (-5, 9), (256, -1), (0x12345678, 0xFFFF), (7, 7)):
    data, words = bytearray(bytes(range(200)) * 2), bytearray(bytes(range(200)) * 8)
    try:
        print(run(a, b, data, words))
    except ValueError as error:
        print("raised", error.args)
    print(data, words)
"""


class Author:
    """Writes a viper function at random."""

    def __init__(self, seed, raising, catching):
        self.draw, self.raising, self.catching = Random(seed), raising, catching
        self.length = (6, 20, 90)[seed % 3]

    def value(self, depth=2):
        draw = self.draw
        if not depth or draw.random() < 0.2:
            return draw.choice([*VARIABLES, str(draw.choice(CONSTANTS)), self.place()])
        a, b = self.value(depth - 1), self.value(depth - 1)
        return draw.choice(
            (
                f"({draw.choice(VARIABLES)} {draw.choice('+-*&|^')} {b})",
                f"(int({a}) {draw.choice('+-&|^')} {draw.choice(CONSTANTS)})",
                f"({draw.choice(VARIABLES)} {draw.choice(('<<', '>>'))} ({b} & 15))",
                f"({draw.choice(VARIABLES)} {draw.choice(('<<', '>>'))} {draw.randrange(32)})",
                f"({draw.choice(VARIABLES)} & {draw.choice(MASKS)})",
                f"({draw.choice(VARIABLES)} & ({draw.choice(VARIABLES)} ^ -1))",
                f"({draw.choice(VARIABLES)} * {draw.choice(CONSTANTS)})",
                f"int({self.comparison(0)})",
                f"int({a} if {self.test(depth - 1)} else {b})",
                f"int(check({draw.choice(VARIABLES)} & 255))" if self.raising else a,
            )
        )

    def place(self):
        near = f"({self.draw.choice(VARIABLES)} & 63)"
        index = self.draw.choice(
            (self.draw.randrange(32), self.draw.randrange(400), near, near + " + 3")
        )
        return f"{self.draw.choice(('data', 'words', 'ints'))}[{index}]"

    def comparison(self, depth):
        return f"{self.draw.choice(VARIABLES)} {self.draw.choice(RELATIONS)} {self.value(depth)}"

    def test(self, depth=1):
        text = self.comparison(depth)
        if depth and self.draw.random() < 0.3:
            return f"({text} {self.draw.choice(('and', 'or'))} {self.test(0)})"
        return text

    def block(self, count, depth):
        return ["    " + line for _ in range(count) for line in self.statement(depth)]

    def statement(self, depth):
        draw = self.draw
        kind = draw.randrange(8) if depth else 7
        inner = (
            self.block(draw.choice((1, 2, 12 if depth == 1 else 3)), depth - 1) if kind < 4 else []
        )
        if kind == 0:
            return [f"if {self.test()}:", *inner]
        if kind == 1:
            return [f"if {self.value(1)}:", *inner, "else:", *self.block(2, depth - 1)]
        if kind == 2:
            head = [f"i{depth} = 0", f"while i{depth} < 3:", f"    i{depth} += 1"]
            leave = [f"    if {self.test()}:", f"        {draw.choice(('break', 'continue'))}"]
            return [*head, *leave, *inner]
        if kind == 3 and self.catching:
            last = draw.choice(("except ValueError:", "finally:"))
            return ["try:", *inner, last, *self.block(1, 0)]
        return [f"{draw.choice([*VARIABLES, self.place()])} = {self.value()}"]

    def program(self):
        lines = [
            "def check(n):\n    if n % 31 == 3:\n        raise ValueError(n)\n    return n + 1",
            "@micropython.viper\ndef run(a: int, b: int, data: ptr8, more) -> int:",
            "    words = ptr16(more); ints = ptr32(more); c = 3; d = a; e = b; f = -9; g = h = a",
            "    if a != 1:",  # a jump over all the rest, too far for a short branch
            *("    " + line for line in self.block(self.length, 2)),
            "    return (a ^ b * 3 ^ c * 5 ^ d * 7 ^ e * 11 ^ f * 13 ^ g - h) & 0xFFFFFFF",
        ]
        return ("\n".join(lines) + MAIN).encode()


def unrelaxed(monkeypatch, name, source):
    with monkeypatch.context() as patch:
        patch.setenv("CASEPLAN_THUMB", "plain")
        return mpy.compile_module(name, source, "armv6m")


def execute(interpreter, folder, module):
    (folder / "job.mpy").write_bytes(module)
    command, environment = [*interpreter.command, "-m", "job"], {"MICROPYPATH": str(folder)}
    done = subprocess.run(command, env=os.environ | environment, capture_output=True, timeout=60)
    assert not done.returncode, done
    return done.stdout


@pytest.mark.slow
@pytest.mark.parametrize(("raising", "catching"), [(False, False), (True, False), (True, True)])
def test_random_kernels_do_the_same_in_less_code(rung, monkeypatch, tmp_path, raising, catching):
    interpreter, sizes, raised = rung("armv6m").micropython, [], 0
    for seed in range(int(os.environ.get("CASEPLAN_KERNELS", "6"))):
        before = unrelaxed(monkeypatch, "job.py", Author(seed, raising, catching).program())
        after = rewrite_kernels(before, thumb.relax_function)
        expected = execute(interpreter, tmp_path, before)
        assert execute(interpreter, tmp_path, after) == expected, seed
        sizes.append((machine_code(after), machine_code(before)))
        raised += b"raised" in expected
    # A function with a `try` of its own may be left as it is.
    assert all(after < before + catching for after, before in sizes), sizes
    assert max(sizes)[0] > 2 * 2048 and bool(raised) == raising


def test_no_function_of_the_core_is_left_unrelaxed(monkeypatch):
    functions = []
    for name, source in mpy.core_sources("armv6m").items():
        module = unrelaxed(monkeypatch, name, source)
        rewrite_kernels(module, lambda code: functions.append(code) or code)
    assert len(functions) > 40
    for code in functions:
        decode(code)  # which names any instruction that it does not know
        assert len(thumb.relax_function(code)) < len(code)
