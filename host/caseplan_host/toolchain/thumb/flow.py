"""Where control goes in a function, and which variables are live there."""

from collections import Counter

from caseplan_host.toolchain.thumb.instructions import CALLER_SAVED, PURE, Op, Operand

Live = frozenset[Operand]
_LEAVING = ("jump", "return")


def places_of(ops: list[Op]) -> dict[int, int]:
    """Where each label is."""
    return {op.label: i for i, op in enumerate(ops) if op.name == "label"}


def loop_depths(ops: list[Op]) -> list[int]:
    """The number of loops around each instruction."""
    places = places_of(ops)
    loops = {places[op.label]: i for i, op in enumerate(ops) if places.get(op.label, i) < i}
    depths = [0] * len(ops)
    for first, last in loops.items():
        depths[first : last + 1] = (depth + 1 for depth in depths[first : last + 1])
    return depths


def live_after(ops: list[Op]) -> list[Live]:
    """For each instruction, the variables whose values may yet matter."""
    after = [Live()] * len(ops)
    at_label = dict.fromkeys(places_of(ops), Live())
    while True:
        before, live = dict(at_label), Live()
        for i in reversed(range(len(ops))):
            op = ops[i]
            if op.name == "label":
                at_label[op.label] = live
            elif op.name == "branch":
                live |= at_label[op.label]
            elif op.name in _LEAVING:
                live = at_label.get(op.label, Live())
            after[i] = live
            if op.operands and not _is_dead(op, live):
                lost = CALLER_SAVED if op.name == "call" else ()
                read = (x for x in op.operands if isinstance(x, str))
                live = live.difference(lost, (op.result,)).union(read)
        if at_label == before:
            return after


def without_dead(ops: list[Op]) -> list[Op]:
    """Less the instructions whose results are never used."""
    return [op for op, live in zip(ops, live_after(ops), strict=True) if not _is_dead(op, live)]


def straightened(ops: list[Op]) -> list[Op]:
    """Jump to where a jump leads, drop what cannot be reached, and turn branches over jumps."""
    while True:
        places = places_of(ops)
        result = [
            op._replace(label=ops[_landing(ops, places, places[op.label]) - 1].label)
            if op.name in ("jump", "branch")
            else op
            for op in ops
        ]
        wanted = {op.label for op in result if op.name in ("jump", "branch")}
        kept: list[Op] = []
        for op in result:
            if op.name != "label":
                kept += [op] * (not kept or kept[-1].name not in _LEAVING)
            elif op.label in wanted:
                if kept[-1].name in ("jump", "branch") and kept[-1].label == op.label:
                    kept.pop()
                elif kept[-1].name == "jump" and kept[-2][::3] == ("branch", op.label):
                    jump = kept.pop()
                    kept[-1] = kept[-1]._replace(label=jump.label, detail=kept[-1].detail ^ 1)
                kept.append(op)
        if kept == ops:
            return ops
        ops = kept


def threaded(ops: list[Op]) -> list[Op]:
    """After `r = 0` or `r = 1`, go straight to where a test of r would lead.

    Every instruction must still have its label.
    """
    places = places_of(ops)
    result = []
    for i, op in enumerate(ops):
        result.append(op)
        if op.name == "mov" and isinstance(value := op.operands[0], int):
            at = _landing(ops, places, i + 1)
            test = ops[at]
            if test.name == "branch" and test.operands == (op.result, 0) and test.detail < 2:
                taken = bool(value) == bool(test.detail)
                result.append(Op("jump", label=test.label if taken else ops[at + 1].label))
    return result


def cross_jumped(ops: list[Op]) -> list[Op]:
    """Where two ways to a label end alike, have one jump into the other."""
    ops = list(ops)
    label = max(places_of(ops), default=0)
    ends: dict[tuple[int, Op], int] = {}
    at = len(ops)
    while (at := at - 1) > 0:
        op, last = ops[at], ops[at - 1]
        if op.name not in ("jump", "label") or last.label >= 0 or last.name == "return":
            continue
        other = ends.setdefault((op.label, last), at)
        if other != at and op.name == "jump":
            label += 1
            ops.insert(other - 1, Op("label", label=label))
            ops[at - 1 : at + 1] = [Op("jump", label=label)]
            ends, at = {}, len(ops)
    return straightened(ops)


def entries(ops: list[Op]) -> Counter[int]:
    """The number of jumps and branches to each label."""
    return Counter(op.label for op in ops if op.name in ("jump", "branch"))


def _is_dead(op: Op, live: Live) -> bool:
    return bool(op.result) and (op.name != "call" or op.detail == PURE) and op.result not in live


def _landing(ops: list[Op], places: dict[int, int], at: int) -> int:
    # The first instruction from `at` on that does something.
    for _ in ops:
        if ops[at].name not in ("label", "jump"):
            break
        at = at + 1 if ops[at].name == "label" else places[ops[at].label]
    return at
