"""Slips that other planners pass. Each gets its one sensible reading, and a warning.

A name that looks like a misspelling, and would cut something out of the problem, is an error.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import product

from caseplan_host.errors import InputError
from caseplan_host.pddl import limits
from caseplan_host.pddl.arithmetic import TOTAL_COST, TOTAL_TIME
from caseplan_host.pddl.scope import Scope, read_typed_list
from caseplan_host.pddl.syntax import Node, Source, misspelt, unknown
from caseplan_host.task import Atom

_QUANTIFIERS = ("forall", "exists")
_MOST_STRAYS = 32
"""Undeclared functions. A problem with more was written for some other domain."""


def undeclared_types(
    source: Source, define: Node, declared: Collection[str], given: Collection[str]
) -> list[str]:
    """The types that a domain uses and does not declare. `given` has the samples' types."""
    uses: dict[str, Node] = {}
    of_objects, of_arguments, of_variables = set(given), set[str](), set[str]()
    for section in define.items[2:]:
        if section.head == ":constants":
            users, lists = of_objects, [section.items[1:]]
        elif section.head in (":predicates", ":functions"):
            users, lists = of_arguments, [each.items[1:] for each in section.items[1:]]
        else:
            users, lists = of_variables, [each.items for each in _variable_lists(section)]
        for kind in (kind for each in lists for kind in _types_in(each, declared)):
            users.add(kind.word)
            if kind.word not in declared:
                uses.setdefault(kind.name("a type"), kind)
            if len(declared) + len(uses) - 1 > limits.TYPES:
                raise kind.error(f"there are more types than the limit of {limits.TYPES}")
    for name, node in uses.items():
        others = {*declared, *uses} - {name}
        # Two types may look alike, if each has objects and variables of its own.
        distinct = name in of_objects and name in of_arguments | of_variables
        suspects = others - of_objects - of_arguments - of_variables if distinct else others
        if name not in of_objects | of_arguments or misspelt(name, suspects):
            raise node.error(unknown("type", name, others))
    for name, node in uses.items():
        source.warn(node, f"the type {name} is not in (:types ...); it is taken as a new type")
    return list(uses)


def with_known_types(
    nodes: Sequence[Node], types: Collection[str]
) -> tuple[list[Node], list[Node]]:
    """A list of objects, with `object` for each type that the domain lacks; and those types."""
    known: list[Node] = []
    strange: dict[str, Node] = {}
    for name, kind in read_typed_list(nodes, "object", types):
        if kind.word and kind.word not in types:
            if kind.word not in strange and misspelt(kind.name("a type"), types):
                raise kind.error(unknown("type", kind.word, types))
            strange.setdefault(kind.word, kind)
            if len(strange) > limits.TYPES:
                raise kind.error(f"there are more types than the limit of {limits.TYPES}")
        plain = replace(kind, word="object") if kind.word in strange else kind
        known += [name, replace(kind, word="-", items=()), plain]
    return known, list(strange.values())


def pass_over_values(
    source: Source, strays: Mapping[str, Sequence[Node]], scope: Scope, given: Collection[Atom]
) -> None:
    """Warn of the terms of undeclared functions that a problem gives values, beside the `given`."""
    functions = scope.vocabulary.functions
    wanted = sorted(functions.keys() - {*TOTAL_COST, *TOTAL_TIME})
    valued = {term[0] for term in given}

    def lacks(function: str, stray: Node, unfit: bool = False) -> bool:
        renamed = replace(stray, word="", items=(replace(stray, word=function), *stray.items[1:]))
        try:
            return scope.function(renamed) not in given
        except InputError:  # it takes other arguments
            return unfit and function not in valued

    hints = dict.fromkeys(strays, "")
    for count, (name, terms) in enumerate(strays.items()):
        if name in scope.vocabulary.predicates:
            raise terms[0].error(f"{name} is a predicate, so it takes no value")
        if count == _MOST_STRAYS:
            raise terms[0].error(unknown("function", name, functions))
        alike = [each for each in wanted if name in each or misspelt(name, [each])]
        for function, term in product(alike, terms):
            if lacks(function, term, unfit=bool(misspelt(name, [function]))):
                raise term.error(f"unknown function {name} (did you mean {function}?)")
        lacking = (each for each in wanted if all(lacks(each, term) for term in terms))
        if meant := misspelt(name, functions) or next(lacking, ""):
            hints[name] = f" (did you mean {meant}?)"
    for name, terms in strays.items():
        cause = f"the domain has no function {name}{hints[name]}; its values are ignored"
        source.warn(terms[0], cause)


def part_glued_types(source: Source, node: Node, types: Collection[str]) -> Node:
    """The node, with `?x-room` made `?x - room` wherever it is declared so and used as `?x`."""
    if not any(item.items for item in node.items):
        return node
    items = [part_glued_types(source, item, types) for item in node.items]
    place = _place_of_variables(node)
    if place is not None and any("-" in item.word[2:] for item in items[place].items):
        listed = items[place].items
        used = {word for item in items if item is not items[place] for word in _words(item)}
        meant = used - {item.word for item in listed}
        parted: list[Node] = []
        for item in listed:
            parts = [item] if item.word in used else _parted(item, meant, types)
            if len(parts) > 1:
                spaced = " ".join(map(str, parts))
                source.warn(item, f"{item} is read as {spaced}; put spaces around the dash")
            parted += parts
        items[place] = replace(items[place], items=tuple(parted))
    return replace(node, items=tuple(items))


def glued_arguments(sections: Sequence[Node], types: Collection[str]) -> Mapping[str, Node]:
    """For each predicate or function that has one, an argument that is declared like `?x-room`."""
    return {
        declaration.head: argument
        for section in sections
        for declaration in section.items[1:]
        for argument in declaration.items[1:]
        if argument.word.startswith("?") and argument.word.partition("-")[2] in types
    }


def _parted(variable: Node, meant: Collection[str], types: Collection[str]) -> list[Node]:
    word = variable.word
    for at in range(2, len(word)) if word.startswith("?") else ():
        if word[at] == "-" and word[:at] in meant and word[at + 1 :] in types:
            return [replace(variable, word=part) for part in (word[:at], "-", word[at + 1 :])]
    return [variable]


def _place_of_variables(node: Node) -> int | None:
    """Which of its items lists the variables that it declares."""
    if node.head in (*_QUANTIFIERS, ":derived"):
        return 1 if len(node.items) > 1 else None
    keys = [item.word for item in node.items[:-1]]
    return keys.index(":parameters") + 1 if ":parameters" in keys else None


def _variable_lists(node: Node) -> Iterator[Node]:
    if (place := _place_of_variables(node)) is not None:
        yield node.items[place]
    for item in node.items:
        if item.items:
            yield from _variable_lists(item)


def _types_in(nodes: Sequence[Node], declared: Collection[str]) -> Iterator[Node]:
    for _, kind in read_typed_list(nodes, "object", declared):
        yield from kind.items[1:] if kind.head == "either" else [kind]


def _words(node: Node) -> Iterator[str]:
    pending = [node]
    while pending:
        node = pending.pop()
        pending += node.items
        yield node.word
