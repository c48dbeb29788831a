"""The passes that shorten a function. Each keeps only changes that can be encoded."""

from collections import Counter

from caseplan_host.toolchain.thumb.encoding import encode
from caseplan_host.toolchain.thumb.instructions import (
    CALLER_SAVED,
    COMMUTATIVE,
    PUSHED,
    Op,
    Operand,
    is_slot,
)

_ROUNDS = 3
_FIXED = ("call", "return", "push", "pop", "address")  # whose operands cannot be exchanged
_ENDS_BLOCK = ("label", "jump", "branch", "call", "push", "pop", "raw", "return")


def simplify(ops: list[Op]) -> list[Op]:
    """Run all passes, until there is little more to gain."""
    ops = _straighten(_skip_known_branches(ops))
    for _ in range(2):
        for _ in range(_ROUNDS):
            ops = _coalesce(_drop_dead(_straighten(_propagate(ops))))
        ops = _use_spare_register(ops)
    return _straighten(_drop_dead(ops))


def _skip_known_branches(ops: list[Op]) -> list[Op]:
    # After `r = 0` or `r = 1`, go straight to where a test of r would lead.
    places = _places(ops)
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


def _straighten(ops: list[Op]) -> list[Op]:
    # Jump to where a jump leads, drop what cannot be reached, and turn branches over jumps around.
    while True:
        places = _places(ops)
        result: list[Op] = []
        for op in ops:
            if op.name in ("jump", "branch"):
                op = op._replace(label=ops[_landing(ops, places, places[op.label]) - 1].label)
            result.append(op)
        wanted = {op.label for op in result if op.name in ("jump", "branch")}
        kept: list[Op] = []
        for op in result:
            if op.name != "label":
                kept += [op] * (not kept or kept[-1].name not in ("jump", "return"))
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


def _propagate(ops: list[Op]) -> list[Op]:
    # Take each operand from the best place that holds its value, so that the copies become dead.
    values: dict[str, object] = {}  # oldest first; a constant is its own value
    result = []
    for op in ops:
        if op.name == "label":
            values = {}
        known = [values.setdefault(x, object()) if isinstance(x, str) else x for x in op.operands]
        if op.name not in _FIXED:
            if op.name == "mov" and values.get(op.result) == known[0]:
                continue
            if op.name == "branch" and op.detail < 2 and all(type(x) is int for x in known):
                result += [Op("jump", label=op.label)] * ((known[0] != known[1]) == op.detail)
                continue
            op = _best_operands(op, known, values)
        value = known[0] if op.name == "mov" else object()
        lost = (op.result, *CALLER_SAVED) if op.name == "call" else (op.result,)
        slots_lost = op.name in ("push", "raw") or (op.name == "call" and op.detail)
        values = {
            x: v for x, v in values.items() if x not in lost and not (slots_lost and is_slot(x))
        }
        if op.result:
            values[op.result] = value
        result.append(op)
    return result


def _best_operands(op: Op, known: list[object], values: dict[str, object]) -> Op:
    if op.name in COMMUTATIVE and type(known[0]) is int and type(known[1]) is not int:
        op, known = op._replace(operands=op.operands[::-1]), known[::-1]
    if op.name == "eor" and known[1] == -1:
        op, known = Op("mvn", op.result, op.operands[:1]), known[:1]
    for i in reversed(range(len(known))):
        value = known[i]
        holders = sorted((x for x in values if values[x] == value and x != PUSHED), key=_merit)
        for choice in [value, *holders] if isinstance(value, int) else holders:
            changed = op._replace(operands=(*op.operands[:i], choice, *op.operands[i + 1 :]))
            if len(encode(changed) or "no") == 1:
                op = changed
                break
    return op


def _merit(place: str) -> int:
    return 2 if is_slot(place) else place in CALLER_SAVED


def _drop_dead(ops: list[Op]) -> list[Op]:
    live = _live_after(ops)
    return [op for op, after in zip(ops, live, strict=True) if not _is_dead(op, after)]


def _coalesce(ops: list[Op]) -> list[Op]:
    # For `d = s`, where that is the last use of s: compute the value in d from the start. Or, if s
    # is a slot, in r3, which viper uses only for calls.
    ops = list(ops)
    live = _live_after(ops)
    for end, move in enumerate(ops):
        source = move.operands[0] if move.name == "mov" else 0
        if isinstance(source, int) or source in live[end] or is_slot(move.result):
            continue
        last = ops[end - 1]._replace(result=move.result)
        if ops[end - 1].result == source and last.name not in _FIXED and encode(last):
            ops[end - 1 : end + 1] = last, move._replace(operands=(move.result,))
            continue
        for place in (move.result, "r3")[: 1 + (is_slot(source) and "r3" not in live[end])]:
            if _rename_back(ops, end, source, place):
                live[: end + 1] = [each | {place} for each in live[: end + 1]]
                break
    return [op for op in ops if not (op.name == "mov" and op.operands[0] == op.result)]


def _rename_back(ops: list[Op], end: int, old: str, new: str) -> bool:
    renamed = [ops[end]._replace(operands=(new,))]
    for at in range(end - 1, -1, -1):
        op = ops[at]
        begins = op.result == old and old not in op.operands
        if op.name in _ENDS_BLOCK or op.result == new or (new in op.operands and not begins):
            return False
        renamed.append(_renamed(op, old, new))
        if encode(renamed[-1]) is None:
            return False
        if begins:
            ops[at : end + 1] = renamed[::-1]
            return True
    return False


def _use_spare_register(ops: list[Op]) -> list[Op]:
    # r6 points at the module's names, which most kernels never use. Give it to the busiest slot.
    if any("r6" in (op.result, *op.operands) or (op.name == "call" and op.detail) for op in ops):
        return ops
    places = _places(ops)
    loops = [(places[op.label], i) for i, op in enumerate(ops) if places.get(op.label, i) < i]
    uses: Counter[Operand] = Counter()
    for i, op in enumerate(ops):
        depth = len({first for first, last in loops if first <= i <= last})
        uses.update(dict.fromkeys(filter(is_slot, (op.result, *op.operands)), 3**depth))
    passed = {x for op in ops if op.name == "call" for x in op.operands}
    busiest = next((str(slot) for slot, _ in uses.most_common() if slot not in passed), None)
    return [_renamed(op, busiest, "r6") for op in ops] if busiest else ops


def _live_after(ops: list[Op]) -> list[frozenset[Operand]]:
    places = _places(ops)
    after: list[frozenset[Operand]] = [frozenset()] * len(ops)
    at_label: dict[int, frozenset[Operand]] = dict.fromkeys(places, frozenset())
    while True:
        before = dict(at_label)
        live: frozenset[Operand] = frozenset()
        for i in reversed(range(len(ops))):
            op = ops[i]
            if op.name == "label":
                at_label[op.label] = live
            elif op.label >= 0:
                live = at_label[op.label] | live if op.name == "branch" else at_label[op.label]
            elif op.name == "return":
                live = frozenset()
            after[i] = live
            if op.operands and not _is_dead(op, live):
                lost = CALLER_SAVED if op.name == "call" else (op.result,)
                live = live.difference(lost).union(x for x in op.operands if isinstance(x, str))
        if at_label == before:
            return after


def _is_dead(op: Op, live: frozenset[Operand]) -> bool:
    return bool(op.result) and op.name != "call" and op.result not in live


def _renamed(op: Op, old: str, new: str) -> Op:
    operands = tuple(new if x == old else x for x in op.operands)
    return op._replace(result=new if op.result == old else op.result, operands=operands)


def _places(ops: list[Op]) -> dict[int, int]:
    return {op.label: i for i, op in enumerate(ops) if op.name == "label"}


def _landing(ops: list[Op], places: dict[int, int], at: int) -> int:
    # The first instruction from `at` on that does something.
    for _ in ops:
        if ops[at].name not in ("label", "jump"):
            break
        at = at + 1 if ops[at].name == "label" else places[ops[at].label]
    return at
