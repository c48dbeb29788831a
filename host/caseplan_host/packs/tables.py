"""Laying a task out as the tables that the core reads (docs/pack-format.md)."""

import re
import struct
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import accumulate, groupby, pairwise
from operator import itemgetter

from caseplan_host.errors import InputError
from caseplan_host.packs.edit_tables import edit_tables, spare_rows
from caseplan_host.packs.numbers import ENOUGH, ROOM, Numbers
from caseplan_host.packs.operators import compile_operators, invert
from caseplan_host.packs.ordering import orderings, ranks
from caseplan_host.packs.pricing import Pricing
from caseplan_host.packs.resources import resource_rows
from caseplan_host.packs.schedule_tables import schedule_tables
from caseplan_host.packs.symmetry import symmetry_section
from caseplan_host.task import Atom, Task

MOST_WORDS = 65535
"""In one table: offsets are 16 bits wide."""

_MOST_CONDITIONS = 250
_MOST_OPERATORS = 16000
_MOST_BITS = 16000
_NARROW = 256  # objects that a byte can number
_KINDS = 7  # bits in a variable's mask


class Layout:
    """The numbering of a task's words, atoms and operators."""

    def __init__(self, task: Task) -> None:
        self.task = task
        self.numbers = Numbers(task) if task.fluents else None
        self.pricing = Pricing(task, self.numbers)
        self.operators = compile_operators(task, self.numbers)
        self._tests = self.numbers.atoms() if self.numbers else []
        tests = sorted({atom[0] for atom in self._tests})
        self.arity = {action.name[0]: len(action.name) - 1 for action in task.actions}
        self.schemas = sorted(self.arity)
        self._unused = sorted(task.parameters.keys() - self.arity.keys())
        self.predicates = sorted(set(task.predicates) - task.constant)
        self.negations = sorted({task.facts[fact][0] for fact in self.operators.negated})
        self.constants = sorted(task.constant)
        self.objects = sorted(task.objects)
        groups = (
            self.schemas,
            self.predicates,
            self.negations,
            tests,
            self.constants,
            self.objects,
        )
        self.words = [word for group in groups for word in group]
        firsts = [sum(map(len, groups[:i])) for i in range(len(groups))]
        self._schema, self._predicate, self._negation, self._test, self._constant, self._object = (
            {word: first + i for i, word in enumerate(group)}
            for first, group in zip(firsts, groups, strict=True)
        )
        self.firsts = firsts[:3] + firsts[4:]
        for what, part in (("conditions", "pre"), ("adds", "add"), ("deletes", "delete")):
            entries = 1 + sum(1 + len(getattr(each, part)) for each in self.operators.all)
            _check_size(f"the table of its actions and their {what}", entries)
        if self.operators.facts > _MOST_BITS:
            raise InputError(
                f"the domain has {self.operators.facts:,} facts, negations and comparisons;"
                f" a pack holds {_MOST_BITS:,}"
            )
        longest = max((len(operator.pre) for operator in self.operators.all), default=0)
        if longest > _MOST_CONDITIONS or len(self.operators.all) > _MOST_OPERATORS:
            raise InputError(
                f"the domain grounds to {len(self.operators.all):,} actions and conditional"
                f" effects with up to {longest} conditions; a pack holds {_MOST_OPERATORS:,}"
                f" with {_MOST_CONDITIONS}"
            )

    @property
    def liftable(self) -> bool:
        """Whether a case with variables can say all that this task's actions depend on."""
        return (
            len(self.operators.all) == len(self.task.actions)
            and len(self.schemas) < 63
            and self.firsts[4] <= 128
            and len(self.objects) <= _NARROW
        )

    def sections(self, lifted: bool) -> dict[bytes, bytes]:
        """The tables; with the constant atoms and their index if cases are to be `lifted`."""
        task, operators = self.task, self.operators
        every = operators.all
        atoms = [self._term(self._predicate, atom) for atom in task.facts]
        atoms += [self._term(self._negation, task.facts[fact]) for fact in operators.negated]
        first_test = len(atoms)
        atoms += [self._term(self._test, atom) for atom in self._tests]
        if lifted:
            atoms += [self._term(self._constant, atom) for atom in self._needed_constants()]
        actions = [self._term(self._schema, action.name) for action in task.actions]
        costs, least, mean = self.pricing.costs([operator.action for operator in every])
        goal_predicates = {a[0] for s in task.samples for goal in s.goals for a, _ in goal}
        named = [*task.facts, *(task.facts[fact] for fact in operators.negated)]
        likely = {i for i, atom in enumerate(named) if atom[0] in goal_predicates}
        likely |= {first_test + t for t in self.numbers.likely_goals()} if self.numbers else set()
        codes = [_hash(word) for word in self.words]
        schemas, arguments = self._arguments(actions)
        index, symbols = self._index(atoms if lifted else None)
        kinds = self._kinds()
        needs = [operator.pre or (operators.facts,) for operator in every]
        users, firsts = _users(invert(needs, operators.facts + 1))

        sizes = [len(task.facts), operators.facts, len(atoms), len(task.actions), len(every)]
        rest = [len(operators.mutexes), least, mean]
        tables = {
            b"SIZE": [*sizes, *self.firsts[1:], len(self.objects), *rest],
            b"PREC": as_rows([operator.pre for operator in every]),
            b"ADDS": as_rows([operator.add for operator in every]),
            b"DELS": as_rows([operator.delete for operator in every]),
            b"USER": [0, *accumulate(map(len, users))],
            b"MAKE": as_rows(self._makers(likely)),
            b"RULE": self._rules(),
            b"COST": costs,
            b"TWIN": operators.negated,
            b"MUTX": as_rows(operators.mutexes),
            b"AFTR": _spans(orderings(operators, likely)),
            b"RANK": ranks(operators),
            b"TERM": as_rows(atoms),
            b"SYMB": symbols,
            b"HASH": _slots([[codes[word] for word in atom] for atom in atoms[: len(task.facts)]]),
            b"ACTS": schemas,
            b"INDX": index,
            b"SCHM": self._schema_rows(kinds) if lifted else [],
        }
        strings = {
            b"WORD": "".join(word + " " for word in self.words).encode(),
            b"ARGS": arguments,
            b"HOPS": b"".join(users),
        }
        if firsts:
            tables[b"FRST"] = firsts
        if self.pricing.scheduled:
            rows, texts = schedule_tables(task, self.numbers, self.pricing)
            tables |= {tag: as_rows(each) for tag, each in rows.items()}
            strings |= texts
        if self.pricing.needed or firsts:  # more than format 1 has
            strings[b"AMNT"], places = self.pricing.amounts()
            tables |= places
            strings[b"DOUB"] = self.pricing.doubt()
        if self.numbers:
            strings[b"FUNC"] = self.numbers.functions()
            tables |= self._number_tables(self.numbers)
            named = [[codes[word] for word in atom] for atom in atoms[first_test::2]]
            slots = _slots(named[: len(task.fluents)])
            tables[b"GHSH"] = [slot and first_test + 2 * slot - 1 for slot in slots]
        strings |= self._symmetry
        if omitted := self._omitted():
            strings[b"OMIT"] = omitted.encode()
        resources = as_rows(resource_rows(task, operators, self.numbers))
        if 1 < len(resources) <= MOST_WORDS:  # it is a help, not a need
            tables[b"SHRT"] = resources
        if spares := spare_rows(task, self.objects, self.firsts[4]):
            tables[b"SPAR"] = as_rows(spares)
        if task.editable:
            edits = edit_tables(task, operators, self.numbers, self.pricing)
            tables |= {b"EDIT": as_rows(edits.links), b"EDEF": edits.values, b"GATE": edits.gates}
            strings[b"EKEY"] = (pack_words if len(self.objects) >= _NARROW else bytes)(edits.keys)
            strings[b"EFRM"] = edits.formulas.encode()
        for tag, table in (tables | strings).items():
            _check_size(f"table {tag.decode()}", len(table))
        return {tag: pack_words(table) for tag, table in tables.items()} | {
            **strings,
            b"KIND": bytes(self.firsts[4]) + bytes(kinds[name] for name in self.objects),
            b"TYPE": self._types(task.predicates[name] for name in self.predicates),
            b"PARM": self._types(map(self._parameters, self.schemas + self._unused)),
            b"FOLD": " ".join(_other_spellings(self.words)).encode(),
        }

    @cached_property
    def _symmetry(self) -> dict[bytes, bytes]:
        return symmetry_section(self.task)

    def _number_tables(self, numbers: Numbers) -> dict[bytes, list[int]]:
        rates, prices = self.pricing.rates(len(self.operators.all))
        return ({b"RATE": as_rows(rates)} if rates else {}) | {
            b"SUMS": as_rows(numbers.sum_rows()),
            b"REST": [each.rest for each in numbers.sums()],
            b"RSLT": [word for fluent, each in numbers.results for word in (fluent, each.divisor)],
            b"SETS": as_rows([operator.sets for operator in self.operators.all]),
            b"WTCH": as_rows(numbers.watchers),
            b"GAGE": numbers.gauge_words(),
            b"PRIC": prices,
        }

    def _term(self, symbols: dict[str, int], atom: Atom) -> tuple[int, ...]:
        return (symbols[atom[0]], *(self._object[name] for name in atom[1:]))

    def _arguments(self, actions: list[tuple[int, ...]]) -> tuple[list[int], bytes]:
        # Returns where each schema's actions and their arguments begin, and those arguments.
        encode = pack_words if len(self.objects) > _NARROW else bytes
        schemas, arguments = [0, 0], b""
        for _, group in groupby(actions, key=itemgetter(0)):
            rows = list(group)
            arguments += encode([word - self.firsts[4] for row in rows for word in row[1:]])
            schemas += [schemas[-2] + len(rows), len(arguments)]
        return schemas, arguments

    def _relations(self, schema: str) -> list[tuple[str, tuple[int | str, ...]]]:
        # A unary one says what kind an object is, which a variable's mask does more cheaply.
        return [atom for atom in self.task.relations.get(schema, ()) if len(atom[1]) > 1]

    def _needed_constants(self) -> list[Atom]:
        needed = {
            (predicate, *(action.name[1 + t] if isinstance(t, int) else t for t in terms))
            for action in self.task.actions
            for predicate, terms in self._relations(action.name[0])
        }
        return sorted(needed)

    def _makers(self, likely_goals: set[int]) -> list[list[int]]:
        # Rows for the likely goals, and for just enough other facts to list every operator.
        rows = invert([operator.add for operator in self.operators.all], self.operators.facts)
        kept = set(likely_goals)
        for operator in self.operators.all:
            if operator.add and kept.isdisjoint(operator.add):
                kept.add(min(operator.add, key=lambda fact: len(rows[fact])))
        return [row if fact in kept else [] for fact, row in enumerate(rows)]

    def _rules(self) -> list[int]:
        actions = len(self.task.actions)
        owners = [operator.action for operator in self.operators.all[actions:]]
        if not owners:
            return []
        firsts = [actions]
        for rules in invert([(owner,) for owner in owners], actions):
            firsts.append(firsts[-1] + len(rules))
        return firsts + owners

    def _index(self, atoms: list[tuple[int, ...]] | None) -> tuple[list[int], list[int]]:
        # Returns the index and the symbol table, which points into it.
        first_object = self.firsts[4]
        members: dict[int, list[int]] = defaultdict(list)
        for number, atom in enumerate(atoms or ()):
            if not self.words[atom[0]].startswith((ENOUGH, ROOM)):
                members[atom[0]].append(number)
        arities = {self._test[atom[0]]: len(atom) - 1 for atom in self._tests}
        rows: list[list[int]] = []
        symbols = [field for name in self.schemas for field in (self.arity[name], 0, 0)]
        slots = 0
        for symbol in range(self.firsts[1], first_object):
            name = self.words[symbol]
            arity = arities[symbol] if symbol in arities else len(self.task.predicates[name])
            if atoms and not members[symbol]:
                symbols += [arity if symbol < self.firsts[3] else 0, 0, slots]
            else:
                symbols += [arity, len(rows), slots]
            slots += arity if symbol < self.firsts[2] else 0
            if atoms and members[symbol]:
                rows.append(members[symbol])
                for position in range(1, arity + 1):
                    holders = invert(
                        [(atoms[a][position] - first_object,) for a in members[symbol]],
                        len(self.objects),
                    )
                    rows += [[members[symbol][i] for i in row] for row in holders]
        if atoms is None:
            return [], symbols
        widest = max(symbols[3 * self.firsts[1] :: 3], default=0)
        rows += [[]] * (1 + widest * len(self.objects) - len(rows))
        return [*as_rows(rows), 0], symbols

    def _kinds(self) -> dict[str, int]:
        # Objects of one kind have the same types and unary constant facts. Only kinds that can
        # stand in the same place need different bits.
        task = self.task
        traits = {name: set(types) for name, types in task.objects.items()}
        for atom in task.constant_facts:
            if len(atom) == 2:
                traits[atom[1]].add(" " + atom[0])
        places: dict[tuple[str, int], set[str]] = defaultdict(set)
        for atom in (*task.facts, *self._needed_constants(), *(a.name for a in task.actions)):
            for position, name in enumerate(atom[1:]):
                places[atom[0], position].add(name)
        family = {name: {name} for name in self.objects}
        for names in places.values():
            merged = set().union(*{id(family[name]): family[name] for name in names}.values())
            family.update(dict.fromkeys(merged, merged))
        kinds: dict[str, int] = {}
        for name in self.objects:
            if name not in kinds:
                seen = sorted({tuple(sorted(traits[other])) for other in family[name]})
                bit = {kind: 1 << i % _KINDS for i, kind in enumerate(seen)}
                kinds |= {other: bit[tuple(sorted(traits[other]))] for other in family[name]}
        return kinds

    def _schema_rows(self, kinds: dict[str, int]) -> list[int]:
        rows = {schema: [0] * self.arity[schema] for schema in self.schemas}
        for action in self.task.actions:
            for position, name in enumerate(action.name[1:]):
                rows[action.name[0]][position] |= kinds[name]
        for schema, row in rows.items():
            for predicate, terms in self._relations(schema):
                row.append(self._constant[predicate])
                row += [t if isinstance(t, int) else 32 + self._object[t] for t in terms]
        return as_rows(list(rows.values()))

    def _parameters(self, schema: str) -> tuple[frozenset[str], ...]:
        # The compiler's own actions have no declared types.
        anything = (frozenset(self.objects),) * self.arity.get(schema, 0)
        return self.task.parameters.get(schema, anything)

    def _omitted(self) -> str:
        # The domain's names that no other table has, each with its kind or an action's arity.
        task, declared = self.task, self.task.vocabulary
        pairs = [(name, str(len(task.parameters[name]))) for name in self._unused]
        pairs += [(name, "d") for name in declared.predicates if name not in task.predicates]
        functions = () if self.numbers else declared.functions
        pairs += [(name, "i" if name in task.ignored else "c") for name in functions]
        return " ".join(map(" ".join, pairs))

    def _types(self, signatures: Iterable[tuple[frozenset[str], ...]]) -> bytes:
        slots = [slot for signature in signatures for slot in signature]
        bits = "".join("01"[name in slot] for slot in slots for name in self.objects)
        return int(bits[::-1] or "0", 2).to_bytes(len(bits) // 8 + 1, "little")


def pack_words(values: Sequence[int]) -> bytes:
    """Little-endian 16-bit words."""
    return struct.pack(f"<{len(values)}H", *values)


def as_rows(rows: Sequence[Sequence[int]]) -> list[int]:
    """A section of rows: their offsets, and then the rows."""
    offsets = [len(rows) + 1]
    for row in rows:
        offsets.append(offsets[-1] + len(row))
    return offsets + [value for row in rows for value in row]


def _check_size(table: str, entries: int) -> None:
    if entries > MOST_WORDS:
        raise InputError(
            f"the domain is too large for a pack: {table} would have {entries:,} entries, and the"
            f" limit is {MOST_WORDS:,}. Use fewer objects, or split the action with the most"
            " parameters"
        )


def _users(rows: list[list[int]]) -> tuple[list[bytes], list[int]]:
    # The rows of HOPS; and only if they would be too long from 0, where each starts from.
    users = [_hops(row, 0) for row in rows]
    if sum(map(len, users)) <= MOST_WORDS:
        return users, []
    firsts = [min(row, default=0) for row in rows]
    return list(map(_hops, rows, firsts)), firsts


def _hops(row: Sequence[int], first: int) -> bytes:
    # Rising numbers as their differences.
    parts = (divmod(later - earlier, 255) for earlier, later in pairwise([first, *row]))
    return b"".join(bytes([255] * far + [near]) for far, near in parts)


def _spans(rows: Sequence[Sequence[int]]) -> list[int]:
    # Like `as_rows`, but equal rows are stored once.
    starts: dict[tuple[int, ...], int] = {}
    values: list[int] = []
    spans: list[int] = []
    for row in map(tuple, rows):
        if row not in starts:
            starts[row] = 2 * len(rows) + len(values)
            values += row
        spans += (starts[row], starts[row] + len(row))
    return spans + values


def _hash(word: str) -> int:
    code = 0
    for byte in word.encode():
        code = code * 101 + byte & 0xFFFF
    return code


def _slots(items: Sequence[Sequence[int]]) -> list[int]:
    slots = [0] * (len(items) * 3 // 2 + 1)
    for item, codes in enumerate(items):
        code = 0
        for word in codes:
            code = code * 8093 + word & 0xFFFF
        slot = (code * 8093 >> 2 & 0x3FFF) * len(slots) >> 14
        while slots[slot]:
            slot = (slot + 1) % len(slots)
        slots[slot] = item + 1
    return slots


def _other_spellings(words: Sequence[str]) -> list[str]:
    # Pairs to replace: each letter beyond ASCII in upper case, and decomposed.
    pieces = {letter for word in words for letter in re.findall("i\u0307|[^\0-\x7f]", word)}
    if "ς" in pieces:  # its capital is another letter's too, so only the whole word can tell
        pieces |= {word for word in words if "Σ" in word.upper()}
    pairs = []
    for piece in pieces:
        upper = piece.upper() if piece.upper().lower() == piece else piece
        forms = [unicodedata.normalize(n, form) for n in ("NFC", "NFD") for form in (piece, upper)]
        lowered = {form.encode().lower().decode() for form in forms}  # as MicroPython does it
        pairs += [(form, piece) for form in lowered - {piece}]
    return [text for pair in sorted(pairs, key=lambda p: (-len(p[0]), p)) for text in pair]
