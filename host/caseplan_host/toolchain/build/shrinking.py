"""Sparing a board's heap what the linked files need not keep there."""

import ast
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import count, product
from string import ascii_uppercase

from caseplan_host.toolchain.build.program import assign, defined, marked, walk

_BUSY_BUILTINS = "abs bool dict divmod int isinstance len list max min range str tuple type"

# Any name is right, but these take no heap: they are those of MicroPython's own libraries.
_IN_FIRMWARE = """
    append args bytecode clear close copy count end endswith extend find format from_bytes get index
    insert isalpha isdigit islower isspace isupper items join key keys little lower lstrip main pop
    popitem read readinto readline remove replace reverse rfind rindex rsplit rstrip send sep
    setdefault sort split start startswith step stop strip throw to_bytes update upper value values
    write acos acosh asin asinh atan atan2 atanh ceil copysign cos cosh degrees erf erfc exp expm1
    fabs floor fmod frexp gamma isclose isfinite isinf isnan ldexp lgamma log log10 log2 modf pi
    radians sin sinh sqrt tan tanh trunc add difference difference_update discard intersection
    intersection_update isdisjoint issubset issuperset symmetric_difference union center decode
    encode partition rpartition splitlines fromkeys flush readlines seek tell calcsize pack_into
    unpack unpack_from disable enable isenabled mem_alloc chdir getcwd ilistdir listdir mkdir mount
    rename rmdir stat statvfs umount uname urandom sleep sleep_ms sleep_us ticks_add ticks_cpu
    gmtime localtime mktime time_ns argv byteorder exit maxsize modules platform stderr stdin stdout
    version hexlify unhexlify a2b_base64 b2a_base64 dump dumps loads choice getrandbits randint
    randrange seed uniform heappop heappush heapify deque namedtuple popleft getvalue opt_level
    mem_info qstr_info stack_use heap_lock heap_unlock kbd_intr errorcode EACCES EAGAIN EALREADY
    EBADF EEXIST EINVAL EIO EISDIR ENOBUFS ENODEV ENOENT ENOMEM ENOTCONN EPERM ETIMEDOUT
"""

_Function = ast.FunctionDef | ast.AsyncFunctionDef

Pieces = list[tuple[int, list[ast.stmt]]]
"""A file: the statements of each module in it, and how far their lines are moved down."""


def move_loaders(resident: Pieces, loader: Pieces, home: str, others: Iterable[Pieces]) -> set[str]:
    """Move the functions that only `loader` calls into it, since it is unloaded once it has run.

    `home` is the module name of `resident`. Returns the names of those moved.
    """
    functions = {s.name: s for s in statements(resident) if isinstance(s, ast.FunctionDef)}
    callers: dict[str, set[str]] = defaultdict(set)
    moved = {name for name, node in functions.items() if _leaves_nothing(node)}
    for pieces, default in ((resident, "resident"), (loader, "")):
        for statement in statements(pieces):
            nodes = walk(statement)
            called = {id(n.func) for n in nodes if isinstance(n, ast.Call)}
            aliases = [a for n in nodes if getattr(n, "module", "") == home for a in n.names]  # pyright: ignore
            for node in (n for n in nodes if isinstance(n, ast.Name)):
                own = default and getattr(statement, "name", default)
                for name in (node.id, *(a.name for a in aliases if a.asname == node.id)):
                    callers[name].add(own if id(node) in called else "resident")
    for statement in (s for pieces in others for s in statements(pieces)):
        moved -= {node.name for node in walk(statement) if isinstance(node, ast.alias)}
    while kept := {name for name in moved if callers[name] - moved - {""}}:
        moved -= kept

    taken = [(at, [s for s in piece if getattr(s, "name", "") in moved]) for at, piece in resident]
    for _, piece in resident:
        piece[:] = [s for s in piece if getattr(s, "name", "") not in moved]

    class Moved(ast.NodeTransformer):
        def visit_ImportFrom(self, node: ast.ImportFrom) -> ast.stmt | None:
            name, local = node.names[0].name, node.names[0].asname
            if node.module != home or name not in moved:
                return node
            return assign(local, ast.Name(name), node) if local else None

    for _, piece in loader:
        piece[:] = [Moved().visit(s) for s in piece if getattr(s, "module", "") != home]
    # The loader's own lines come after all that it has taken in.
    loader[:] = taken + [(taken[-1][0] + taken[1][0] + at, piece) for at, piece in loader]
    used = {n.id for s in statements(loader) for n in walk(s) if isinstance(n, ast.Name)}
    own = {name for s in statements(loader) for name in bound(s)}
    there = {name for s in statements(resident) for name in bound(s)}
    names = [ast.alias(name) for name in sorted(used & there - own)]
    loader[0][1].insert(0, ast.ImportFrom(home, names, 0))
    return moved


def shorten_names(pieces: Pieces, wanted: set[str], keywords: set[str], public: set[str]) -> None:
    """Every different name takes heap, so give one name to many things that no traceback shows.

    Those are the arguments of inner functions, and the kernels that only kernels call.
    """
    every = list(statements(pieces))
    functions = [s for s in every if isinstance(s, _Function) and s.name not in public]
    links = {id(n) for s in every if is_link(s) for n in walk(s)}
    names = [n for s in every for n in walk(s) if isinstance(n, ast.Name)]
    wanted = wanted | {name.id for name in names if id(name) not in links}
    linked = {name.id for name in names if id(name) in links}
    for function in functions:
        if function.name not in wanted and function.name in linked:
            _rename([n for n in names if id(n) in links], {function.name: "_"})
            function.name = "_"
        if marked(function, "micropython.viper"):
            continue
        arguments = (n.arg for n in walk(function) if isinstance(n, ast.arg))
        short = {old: f"_{i}" for i, old in enumerate(dict.fromkeys(arguments))}
        if keywords.isdisjoint(short) and not function.args.defaults:
            _rename(walk(function), short)


def shorten_globals(pieces: Pieces, kept: set[str]) -> dict[str, str]:
    """Give a file's functions and variables names that a firmware has already, or short ones.

    Returns the new name of each. Classes keep theirs, and a traceback calls every function `_`.
    """
    every = list(statements(pieces))
    inner = (s for s in every if not isinstance(s, ast.ClassDef | ast.Import))
    old = [
        n
        for s in inner
        if getattr(s, "module", "caseplan").startswith("caseplan")
        for n in bound(s)
    ]
    nodes = [node for statement in every for node in walk(statement)]
    taken = {
        getattr(node, part, None) for node in nodes for part in ("id", "arg", "asname", "name")
    }
    new = (name for name in _cheap_names() if name not in taken)
    members = [s for node in nodes if isinstance(node, ast.ClassDef) for s in node.body]
    kept = kept.union(*(defined(s) for s in members if isinstance(s, ast.Assign)))
    names = {name: next(new) for name in dict.fromkeys(old) if name not in kept and name != "_"}
    _rename(nodes, names)
    for node in nodes:
        if isinstance(node, _Function) and node not in members:
            node.name = names.get(node.name, node.name)
        elif isinstance(node, ast.alias):
            node.asname = names.get(node.asname or node.name, node.asname)
    for _, piece in pieces:
        for at, function in reversed(list(enumerate(piece))):
            if isinstance(function, _Function) and function.name not in ("_", *kept):
                piece.insert(at + 1, assign(function.name, ast.Name("_"), function))
                function.name = "_"
    return names


def rename_imports(pieces: Pieces, short_names: Mapping[str, Mapping[str, str]]) -> None:
    """Ask each file for its globals by the names that `shorten_globals` has given them."""
    for node in (node for statement in statements(pieces) for node in walk(statement)):
        if isinstance(node, ast.ImportFrom) and (names := short_names.get(node.module or "")):
            for alias in node.names:
                alias.asname = alias.asname or alias.name
                alias.name = names.get(alias.name, alias.name)


def _cheap_names() -> Iterator[str]:
    yield from _IN_FIRMWARE.split()
    for length in count(1):
        yield from map("".join, product(ascii_uppercase, repeat=length))


def is_link(statement: ast.stmt) -> bool:
    """Whether it puts a kernel into the table through which others call it."""
    match statement:
        case ast.Expr(ast.Call(ast.Name(name))):
            return name.endswith("link_kernel")
    return False


def import_builtins(pieces: Pieces) -> None:
    """A built-in name is first looked for among the globals, and to miss it takes a whole pass."""
    used = {n.id for s in statements(pieces) for n in walk(s) if isinstance(n, ast.Name)}
    names = [ast.alias(name) for name in _BUSY_BUILTINS.split() if name in used]
    pieces[0][1].insert(0, ast.ImportFrom("builtins", names, 0))


def _rename(nodes: Iterable[ast.AST], names: dict[str, str]) -> None:
    for node in nodes:
        if isinstance(node, ast.Name):
            node.id = names.get(node.id, node.id)
        elif isinstance(node, ast.arg):
            node.arg = names.get(node.arg, node.arg)
        elif isinstance(node, ast.Global):
            node.names = [names.get(name, name) for name in node.names]


def _leaves_nothing(function: ast.FunctionDef) -> bool:
    # Machine code, a generator and a closure would each outlive the call.
    lasting = ast.Yield | ast.Lambda | ast.FunctionDef
    inner = (node for statement in function.body for node in walk(statement))
    return not function.decorator_list and not any(isinstance(node, lasting) for node in inner)


def bound(statement: ast.stmt) -> Iterator[str]:
    yield from defined(statement)
    if isinstance(statement, ast.Import | ast.ImportFrom):
        yield from (alias.asname or alias.name for alias in statement.names)


def statements(pieces: Pieces) -> Iterator[ast.stmt]:
    return (statement for _, piece in pieces for statement in piece)
