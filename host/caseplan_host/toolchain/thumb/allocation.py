"""Register allocation by colouring a graph, after Chaitin and Briggs."""

import math
from collections import defaultdict

from caseplan_host.toolchain.thumb.flow import live_after, loop_depths, without_dead
from caseplan_host.toolchain.thumb.instructions import (
    ANY_SLOT,
    CALLER_SAVED,
    REGISTERS,
    Op,
    Operand,
    fresh,
    is_register,
    is_slot,
    move,
    renamed,
    variables,
)

_LOOP_WEIGHT = 2  # how much more a use counts for each loop around it

Graph = dict[Operand, set[Operand]]
"""For each variable, those that are live while it is."""


def allocated(ops: list[Op]) -> list[Op]:
    """The same function, with only the processor's registers."""
    ops = _coalesced(ops)
    new, new_slot = fresh(ops), fresh(ops, "s")
    homes: dict[Operand, str] = {}  # the slot of each variable that is a copy of one
    brief: set[Operand] = set()  # those of them that serve one instruction
    while True:
        colours, spilled = _colour(ops, homes, brief)
        if not spilled:
            return _without_copies([renamed(op, colours) for op in ops])
        slots = {x: homes.get(x) or new_slot() for x in spilled}
        result: list[Op] = []
        copies: dict[Operand, str] = {}  # a spilled variable is loaded once for a run of code
        for op in ops:
            copies = {} if op.name == "label" else {x: copies[x] for x in copies if x not in homes}
            plain = renamed(op, slots)
            if op.name == "mov" and (is_register(plain.result) or is_register(plain.operands[0])):
                source = op.operands[0]
                result.append(move(plain.result, copies.get(source, plain.operands[0])))
                copies.pop(op.result, None)
                continue
            if op.name == "mov" and plain.result == plain.operands[0]:
                continue
            for x in (*op.operands, op.result):
                if x in slots and x not in copies:
                    copy = copies[x] = new()
                    homes[copy] = slots[x]
                    brief.update([copy] * (x in homes))
                    result += [move(copy, slots[x])] * (x in op.operands)
            result.append(renamed(op, copies))
            if op.result in slots:
                result.append(move(slots[op.result], copies[op.result]))
        ops = without_dead(result)


def _interference(ops: list[Op]) -> Graph:
    graph: Graph = {x: set() for x in (*REGISTERS, *variables(ops)) if is_register(x)}
    for op, live in zip(ops, live_after(ops), strict=True):
        for written in CALLER_SAVED if op.name == "call" else (op.result,):
            same = op.operands[0] if op.name == "mov" else written
            for other in live if written in graph else ():
                if other != written and other != same and other in graph:
                    graph[written].add(other)
                    graph[other].add(written)
    return graph


def _weights(ops: list[Op]) -> list[float]:
    return [_LOOP_WEIGHT**depth for depth in loop_depths(ops)]


def _moves(ops: list[Op]) -> list[tuple[Operand, Operand]]:
    # Between registers, the busiest first.
    found = sorted(zip(_weights(ops), ops, strict=True), key=lambda pair: -pair[0])
    pairs = ((op.result, op.operands[0]) for _, op in found if op.name == "mov")
    return [pair for pair in pairs if all(map(is_register, pair))]


def _coalesced(ops: list[Op]) -> list[Op]:
    graph = _interference(ops)
    names: dict[Operand, str] = {}
    for pair in _moves(ops):
        a, b = (names.get(x, str(x)) for x in pair)
        if a != b and a not in graph[b] and a not in REGISTERS and b not in REGISTERS:
            names |= {x: a for x in (b, *(x for x in names if names[x] == b))}
            for other in graph.pop(b):
                graph[other] = graph[other] - {b} | {a}
                graph[a].add(other)
    ops = [renamed(op, names) for op in ops]
    return [op for op in ops if op != move(op.result, op.result)]


def _colour(
    ops: list[Op], homes: dict[Operand, str], brief: set[Operand]
) -> tuple[dict[Operand, str], list[Operand]]:
    # A register for each variable, and those that are left without one.
    graph = _interference(ops)
    costs: dict[Operand, float] = defaultdict(float)
    spans: dict[Operand, list[int]] = defaultdict(list)
    for at, (op, weight) in enumerate(zip(ops, _weights(ops), strict=True)):
        for x in (op.result, *op.operands):
            spans[x].append(at)
            if op.name != "mov" or homes.get(x) not in (op.result, *op.operands):
                costs[x] += weight
    for x, span in spans.items():
        if x in brief or (x not in homes and len(span) == 2 and span[1] == span[0] + 1):
            costs[x] = math.inf
    degrees = {x: len(graph[x]) for x in graph if x not in REGISTERS}
    order: list[Operand] = []
    while degrees:
        easy = [x for x in degrees if degrees[x] < len(REGISTERS)]
        for x in easy or [min(degrees, key=lambda x: costs[x] / degrees[x])]:
            order.append(x)
            del degrees[x]
            for other in graph[x] & degrees.keys():
                degrees[other] -= 1

    partners: dict[Operand, list[Operand]] = defaultdict(list)
    for a, b in _moves(ops):
        partners[a].append(b)
        partners[b].append(a)
    colours: dict[Operand, str] = {each: each for each in REGISTERS}
    for x in order[::-1] * 2:  # the second time, each may change to a partner's colour
        taken = {colours.get(other) for other in graph[x]}
        liked = [colours.get(other) for other in partners[x]]
        wanted = {colours.get(p) for other in graph[x] - colours.keys() for p in partners[other]}
        free = [each for each in REGISTERS if each not in taken]
        if free:
            own = colours.get(x)
            colours[x] = min(free, key=lambda r: (-liked.count(r), r != own, r in wanted))
    return colours, [x for x in order if x not in colours]


def _without_copies(ops: list[Op]) -> list[Op]:
    # Drop each move of a value to where it is already, and load no slot that a register holds.
    values: dict[Operand, object] = {}
    result = []
    for op in ops:
        value = object()
        if op.name == "mov":
            source = op.operands[0]
            value = source if isinstance(source, int) else values.setdefault(source, value)
            if values.get(op.result) == value:
                continue
            held = (x for x in REGISTERS if values.get(x) == value)
            op = move(op.result, next(held, source)) if not is_register(source) else op
        elif op.name == "label" or (op.name == "call" and op.detail == ANY_SLOT):
            values = {}
        elif op.name == "call":
            values = {x: values[x] for x in values if x not in CALLER_SAVED}
        values[op.result] = value
        result.append(op)
    return without_dead(result)


def framed(ops: list[Op]) -> list[Op]:
    """With the instructions that make and drop the function's frame on the stack."""
    names = set(variables(ops))
    saved = sum(1 << i for i, each in enumerate(REGISTERS) if each in names) & 0xF0
    slots = max((int(x[1:]) + 1 for x in names if is_slot(x)), default=0)
    slots += (slots + saved.bit_count() + 1) % 2  # the stack stays aligned to 8 bytes
    if slots < 4:  # r1 to r3 make the room
        saved, slots = saved | (2 << slots) - 2, 0
    room = [min(slots - done, 127) for done in range(0, slots, 127)]
    result = [Op("raw", detail=word) for word in (0xB500 | saved, *(0xB080 | n for n in room))]
    for op in ops:
        if op.name == "return":
            result += [Op("raw", detail=0xB000 | n) for n in room]
            op = op._replace(detail=0xBD00 | saved)
        result.append(op)
    return result
