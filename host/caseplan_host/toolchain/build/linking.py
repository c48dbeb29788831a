"""Joining the modules that are always loaded together, since each costs heap and time to import.

A module that only one file of the output needs is written into that file. Its lines move down by
a multiple of 1,000, and its functions take its name as a prefix, so that a traceback's
"line 4123, in agenda_order" is line 123 of agenda.py.
"""

import ast
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping

from caseplan_host.toolchain.build.deferring import defer
from caseplan_host.toolchain.build.program import (
    Module,
    Program,
    Symbol,
    core_import,
    defined,
    walk,
)
from caseplan_host.toolchain.build.shrinking import (
    Pieces,
    import_builtins,
    move_loaders,
    rename_imports,
    shorten_globals,
    shorten_names,
    statements,
)
from caseplan_host.toolchain.build.tailoring import Tailoring

LINES = 1000
ROOT = "caseplan.planner"
"""Every planning program loads this."""
LEARNER = "caseplan.learn.learner"
LOADERS = ("caseplan.loading.assembly", "caseplan.loading.checks")
"""Each is unloaded once it has run. All that they need from other rooms is in the file of ROOT."""
_REST = "caseplan.rest"  # of the file of ROOT: see deferring.py
_LOADING = "caseplan.loading."
_TABLES = ("caseplan.loading.features", "caseplan.loading.learning")
_FEATURE_ROOMS = ("cases", "improve", "numbers", "routes", "schedule", "search", "tours")

_PUBLIC = ("", "aio", "compat", "executor", "pack", "planner", "saving", "tally", "tetris")
_BUILT_IN = ("micropython", "const", "ptr8", "ptr16", "ptr32")  # to the compiler


class Linker:
    """`trees` are the lowered modules. `hosts` says which module's file each is written into."""

    def __init__(
        self, program: Program, trees: Mapping[str, ast.Module], tailoring: Tailoring
    ) -> None:
        self.program, self.trees, self._compact = program, trees, bool(tailoring.modules)
        self._machine_code_first = tailoring.machine_code_first
        self.short_names: dict[str, dict[str, str]] = {}  # by the file's name as a module
        modules = program.modules
        self.kept = {name: {d for s in trees[name].body for d in defined(s)} for name in trees}
        self.needs = {name: self._needs(modules[name]) for name in modules}
        on_demand = {
            core_import(node)
            for tree in trees.values()
            for node in walk(tree)
            if node not in tree.body
        }
        self.hosts = {name: name for name in modules if _is_public(name)}
        loading = (name for each in LOADERS for name in self._closure(each))
        self.needs[ROOT] += [name for name in loading if not name.startswith(_LOADING)]
        self.moved: dict[str, str] = {}  # from the file of ROOT, to that of which loader
        for host, guests in ((ROOT, tailoring.modules), (LEARNER, tailoring.learning)):
            self.needs[host] += [n for n in guests if n != host and not _is_public(n)]
            for name in self._closure(host) if guests or host == ROOT else ():
                self.hosts.setdefault(name, host)
        if self._compact:
            self._gather_unused(trees)
        self.hosts = {name: name for name in modules if name in on_demand} | self.hosts
        for name in reversed(dict.fromkeys(m for each in modules for m in self._closure(each))):
            hosts = {self.hosts[user] for user in modules if name in self.needs[user]}
            shared = LOADERS[0] if name.startswith(_LOADING) else name  # it outlasts the others
            self.hosts.setdefault(name, hosts.pop() if len(hosts) == 1 else shared)

    def _gather_unused(self, trees: Mapping[str, ast.Module]) -> None:
        # Each file takes a block of flash, so other packs' features get one file to a room.
        features = {core_import(node) for name in _TABLES for node in walk(trees[name])}
        for name in (
            each for feature in features - {None} for each in self._closure(feature or "")
        ):
            room = name.rpartition(".")[0]
            if name not in self.hosts and room.partition(".")[2] in _FEATURE_ROOMS:
                self.hosts[name] = self.hosts[room] = room
        for name, room in sorted(self.hosts.items()):
            self.needs[room] += [name] * (name != room and name.startswith(room + "."))

    def files(self) -> dict[str, Pieces]:
        """Each file of the output, by its path."""
        files = dict(self._join())
        moves = [(ROOT, loader) for loader in LOADERS] + [(LEARNER, _TABLES[1])] * self._compact
        for home, loader in moves:
            others = [files[host] for host in files if host not in (home, loader)]
            moved = move_loaders(files[home], files[loader], self._flat(home), others)
            self.moved |= dict.fromkeys(moved, loader)
        if self._compact:
            others = [files[host] for host in files if host != ROOT]
            files[_REST] = defer(files[ROOT], ROOT, _REST, others, not self._machine_code_first)
            self.hosts[_REST] = _REST
            self.moved |= {name: _REST for s in statements(files[_REST]) for name in defined(s)}
            import_builtins(files[_REST])
        import_builtins(files[ROOT])
        nodes = [n for pieces in files.values() for _, p in pieces for s in p for n in walk(s)]
        keywords = {node.arg for node in nodes if isinstance(node, ast.keyword) and node.arg}
        imported = {node.name for node in nodes if isinstance(node, ast.alias)}
        for host, pieces in files.items():
            shorten_names(pieces, imported, keywords, self._public_names(host))
        if self._compact:
            for host, pieces in files.items():
                kept = keywords | self._public_names(host)
                self.short_names[self._flat(host)] = shorten_globals(pieces, kept)
            for pieces in files.values():
                rename_imports(pieces, self.short_names)
        return {self.path(host): pieces for host, pieces in files.items()}

    def path(self, module: str) -> str:
        """The file that a module is written into."""
        host = self.hosts[module]
        if _is_public(host):
            return self.program.modules[host].path
        return self._flat(host).replace(".", "/") + ".py"

    def _flat(self, module: str) -> str:
        # A package is one more import, so the rooms become prefixes.
        if _is_public(module):
            return module
        if self._compact and not module.startswith((_LOADING, _REST, LEARNER)):
            # littlefs searches a folder in the order of names, so what loading needs comes first.
            return f"caseplan.x{sorted(self.program.modules).index(module)}"
        return module.replace(".", "_").replace("_", ".", 1)

    def _public_names(self, host: str) -> set[str]:
        # Those that a program may ask a file for.
        if host == ROOT or not _is_public(host):
            return set()
        module = self.program.modules[host]
        own = {name for name in module.definitions if name[0] != "_" or name[:2] == "__"}
        return own.union(module.imports) if module.path.endswith("__init__.py") else own

    def _join(self) -> Iterator[tuple[str, Pieces]]:
        for host in sorted(set(self.hosts.values())):
            module = self.program.modules[host]
            guests = (name for name in self.hosts if self.hosts[name] == host != name)
            order = dict.fromkeys([*self._closure(host)[:-1], *guests, host])
            members = [name for name in order if self.hosts[name] == host]
            pieces = [self.link(self.program.modules[name], self.trees[name]) for name in members]
            names = Counter(name for piece in pieces for node in piece for name in defined(node))
            if twice := [name for name, count in names.items() if count > 1]:
                raise module.error(ast.Pass(), f"{twice[0]} would be defined twice in its file")
            _check_imports(module, pieces, names)
            _merge_imports(pieces)
            if any(pieces) or _is_public(host):
                yield host, [(LINES * i, piece) for i, piece in enumerate(pieces)]

    def link(self, module: Module, tree: ast.Module) -> list[ast.stmt]:
        """Point a module's imports, and its names, at where things have gone."""
        here = self.hosts.get(module.name)
        used = _names(tree)
        exports = module.path.endswith("__init__.py")
        renamed = {n: self._name((module.name, n)) for s in tree.body for n in defined(s)}
        top = set(tree.body)

        def take(node: ast.ImportFrom, alias: ast.alias) -> Iterator[ast.stmt]:
            local = alias.asname or alias.name
            symbol = self._symbol(node, alias)
            if symbol is None:  # what the lowering has written out, or else a submodule
                if local in used and local not in _BUILT_IN:
                    yield ast.ImportFrom(node.module, [alias], 0)
                return
            host, name = self.hosts[symbol[0]], self._name(symbol)
            host = self.moved.get(name, host) if host in (ROOT, LEARNER) else host
            exported = exports and node.module != "caseplan.frame"
            wanted = local in used or exported or self._must_load(module, local)
            if host == here or (node in top and here and not _is_public(module.name)):
                renamed[local] = local = name
            if host != here and wanted:
                yield ast.ImportFrom(
                    self._flat(host), [ast.alias(name, None if name == local else local)], 0
                )

        class Relink(ast.NodeTransformer):
            def visit_ImportFrom(self, node: ast.ImportFrom) -> list[ast.stmt]:
                taken = (s for alias in node.names for s in take(node, alias))
                return [ast.copy_location(s, node) for s in taken] if core_import(node) else [node]

        Relink().visit(tree)
        for node in walk(tree):
            if isinstance(node, ast.Name):
                node.id = renamed.get(node.id, node.id)
            elif isinstance(node, ast.arg) and renamed.get(node.arg, node.arg) != node.arg:
                raise module.error(node, f"the argument {node.arg} hides a global: rename it")
            elif isinstance(node, ast.FunctionDef | ast.ExceptHandler) and node not in top:
                is_method = isinstance(node, ast.FunctionDef) and node.args.args[:1]
                is_method = is_method and is_method[0].arg == "self"
                if renamed.get(node.name or "", node.name) != node.name and not is_method:
                    raise module.error(node, f"{node.name} hides a global: rename it")
        for node in tree.body:
            if isinstance(node, ast.FunctionDef | ast.ClassDef):
                node.name = renamed[node.name]
        return tree.body

    def _must_load(self, module: Module, local: str) -> bool:
        # A kernel is called without its name, but its module must have been loaded.
        return local in module.linked and self.hosts[module.imports[local][0]] != ROOT

    def _name(self, symbol: Symbol) -> str:
        module, name = symbol
        is_class = (
            isinstance(self.program.modules[module].definitions.get(name), ast.ClassDef)
            if module in self.hosts
            else True
        )
        if is_class or self.hosts[module] == module:
            return name
        prefix = module.replace(".", "_") if self._compact else module.rpartition(".")[2]
        return f"{prefix}_{name.lstrip('_')}"

    def _symbol(self, node: ast.stmt, alias: ast.alias) -> Symbol | None:
        # What an imported name stands for, if the lowering has left it in place.
        origin = self.program.modules.get(core_import(node) or "")
        found = origin and self.program.lookup(origin, alias.name)
        if found and alias.name in self.kept[found[0].name]:
            return found[0].name, alias.name
        return None

    def _needs(self, module: Module) -> list[str]:
        tree = self.trees[module.name]
        used = _names(tree) | module.linked
        symbols = (
            self._symbol(node, alias)
            for node in tree.body
            if isinstance(node, ast.ImportFrom)
            for alias in node.names
            if (alias.asname or alias.name) in used
        )
        return list(dict.fromkeys(symbol[0] for symbol in symbols if symbol))

    def _closure(self, name: str, above: tuple[str, ...] = ()) -> list[str]:
        # The modules that importing `name` loads, each after those that it needs.
        if name in above:
            raise self.program.modules[name].error(ast.Pass(), "it is in a circle of imports")
        found = (each for need in self.needs[name] for each in self._closure(need, (*above, name)))
        return list(dict.fromkeys([*found, name]))


def _is_public(module: str) -> bool:
    return [*module.split("."), ""][1] in _PUBLIC


def _check_imports(module: Module, pieces: list[list[ast.stmt]], own: Iterable[str]) -> None:
    # The modules of one file share their globals.
    meanings: dict[str, object] = dict.fromkeys(own, "")
    for node in (each for piece in pieces for each in piece):
        for alias in node.names if isinstance(node, ast.Import | ast.ImportFrom) else ():
            name, meaning = alias.asname or alias.name, (getattr(node, "module", ""), alias.name)
            if meanings.setdefault(name, meaning) != meaning:
                raise module.error(node, f"{name} would mean two things in its file: rename one")


def _merge_imports(pieces: list[list[ast.stmt]]) -> None:
    first: dict[str | None, ast.ImportFrom] = {}
    for piece in pieces:
        for node in [each for each in piece if isinstance(each, ast.ImportFrom)]:
            kept = first.setdefault(node.module, node)
            if kept is not node:
                kept.names = list({ast.dump(a): a for a in kept.names + node.names}.values())
                piece.remove(node)


def _names(tree: ast.AST) -> set[str]:
    return {node.id for node in walk(tree) if isinstance(node, ast.Name)}
