"""Random modules in the core's subset of Python. Each has `run()`, which returns its results."""

from random import Random

HEAD = """\
from array import array
from caseplan.compat import const, words
from caseplan.frame import Bytes, Frame, Ints, Kernel, Words, inline, kernel
from caseplan.model.states import fill, holds
STEP = const({step})
MASK = const((1 << 12) - 1)
class Inner(Frame):
    note: "str"
    x: int
    data: Bytes
class Outer(Inner):
    inner: Inner
    cells: Words
    y: int
    wide: Ints
    hook: Kernel
@inline
def mix(a: int, b: int) -> int:
    return (a ^ STEP) - b if a > b else b + 1
@inline
def note(f: Outer, at: int, value: int) -> None:
    f.cells[at & 7] = value & MASK
"""
TAIL = """\
def run() -> list:
    f = Outer()
    inner = f.inner = Inner()
    f.cells = words(8)
    f.wide = array("i", range(-4, 4))
    f.data = bytearray(8)
    inner.data = bytearray(range(8))
    f.hook = f0
    results = [{calls}]
    return results + [f.x, f.y, inner.x, list(f.cells), list(f.wide), list(f.data)]
"""
VARIABLES = ["a", "b", "c", "d"]
FIELDS = ["f.x", "f.y", "f.inner.x"]


class _Writer:
    """Every value that is stored is within 4,096 of zero, so nothing nears 2**30."""

    def __init__(self, random, callees):
        self.random, self.callees = random, callees
        self.counters = []

    def atom(self):
        r = self.random
        return r.choice([*VARIABLES, *FIELDS, *self.counters, "STEP", str(r.randint(-9, 300))])

    def value(self, depth=3, calls=True):
        r = self.random
        if not depth or r.random() < 0.15:
            return self.atom()
        x, y, z = (self.value(depth - 1, calls) for _ in range(3))
        u, v = (self.value(depth - 1, False) for _ in range(2))
        forms = [
            f"({x} {r.choice('+-&|^')} {y})",
            f"(({x} & 255) * ({y} % 64 - 20))",
            f"({x} {r.choice(['//', '%'])} (({y} & 7) + 1) * {r.choice([1, -1])})",
            f"({x} // -(({y} & 3) + 1))",
            f"({x} >> ({y} & 7))",
            f"(({x} & 255) << ({y} & 3))",
            f"({x} {r.choice(['<', '<=', '>', '>=', '==', '!='])} {y})",
            f"({r.choice(['-', '~', '+', 'not '])}{x})",
            f"({x} {r.choice(['and', 'or'])} {y})",
            f"({x} if {y} else {z})",
            f"{r.choice(['cells', 'f.cells', 'f.wide', 'f.inner.data', 'f.data'])}[{x} & 7]",
            f"mix({u}, {v})",
            f"holds(cells, {u} & 127)",
        ]
        if calls:
            forms.append(f"({r.choice(VARIABLES)} := {x} % 4096)")
            if self.callees and not self.counters:
                forms.append(f"{r.choice(self.callees)}(f, cells, {x} % 999, {y} % 999)")
        return r.choice(forms)

    def block(self, depth, in_loop=False):
        lines = [
            line for _ in range(self.random.randint(1, 3)) for line in self.one(depth, in_loop)
        ]
        return ["    " + line for line in lines]

    def one(self, depth, in_loop):
        r, value = self.random, self.value
        kind = r.randrange(12 if depth else 8)
        place = r.choice([*VARIABLES, *FIELDS, f"f.wide[{value(1, False)} & 7]"])
        if kind < 3:
            return [f"{place} = {r.choice(['', 'c = '])}{value()} % 8191 - 4095"]
        if kind == 3:
            return [f"{place} {r.choice('^&|')}= {value()} % 4096"]
        if kind == 4:
            return [f"{r.choice(['f.data', 'cells'])}[{value(1, False)} & 7] = {value()} & 255"]
        if kind == 5:
            return [
                r.choice([f"note(f, {value(1, False)}, {value(2, False)})", "fill(cells, 3, 2)"])
            ]
        if kind < 8:
            jump = r.choice(["break", "continue"]) if in_loop else f"return {value(1)} % 4096"
            return [f"if {value(2)} & 3 == 1:", f"    {jump}"]
        if kind < 10:
            lines = [f"if {value()}:", *self.block(depth - 1, in_loop)]
            for head in r.sample([f"elif {value(2)}:"], r.randint(0, 1)) + ["else:"] * (kind & 1):
                lines += [head, *self.block(depth - 1, in_loop)]
            return lines
        name = f"i{len(self.counters)}"
        start = r.choice(["", f"{value(1, False)} & 3, "])
        heads = [f"for {name} in range({start}{value(1, False)} % 6):"]
        if kind == 11:
            heads = [f"{name} = {value(1)} & 7", f"while ({name} := {name} - 1) > 0:"]
        self.counters.append(name)
        lines = heads + self.block(depth - 1, True)
        self.counters.pop()
        return lines + (["else:", *self.block(0, in_loop)] if r.random() < 0.3 else [])


def program(seed, functions=4):
    """Kernels, each of which may call the earlier ones, and last an ordinary function."""
    random = Random(seed)
    lines = [HEAD.format(step=random.randint(1, 99))]
    for number in range(functions):
        writer = _Writer(random, [f"f{n}" for n in range(number)] + ["f.hook"] * (number > 0))
        lines += ["@kernel"] * (number < functions - 1)
        lines += [f"def f{number}(f: Outer, cells: Words, a: int, b: int) -> int:", "    c = d = 1"]
        lines += [*writer.block(2), *writer.block(2), f"    return {writer.value()} % 4096"]
    calls = (
        f"f{n}(f, f.cells, {random.randint(-50, 50)}, {random.randint(0, 9)})"
        for n in [*range(functions)] * 2
    )
    return "\n".join(lines) + "\n" + TAIL.format(calls=", ".join(calls))
