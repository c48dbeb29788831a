"""From viper's registers and stack slots to a variable for each live range."""

from caseplan_host.toolchain.thumb.flow import live_after, straightened, threaded
from caseplan_host.toolchain.thumb.instructions import (
    ANY_SLOT,
    CALLER_SAVED,
    PURE,
    REGISTERS,
    Op,
    Operand,
    fresh,
    is_register,
    is_slot,
    move,
    variables,
)

# Viper keeps MicroPython's table of helpers in r7. These are places in it.
_TABLE = "r7"
_FROM_OBJECT, _TO_OBJECT, _CALL_FUNCTION = 12, 16, 108
_INTEGER = 2  # the type that a conversion is told


def lift(ops: list[Op], inner: bool) -> list[Op]:
    """Arguments and results become plain operands. A slot stays one only if a call reads it."""
    ops = straightened(threaded(_without_argument_check(ops) if inner else ops))
    ops = [move(each, each) for each in CALLER_SAVED] + _with_helpers(_with_slots(ops), inner)
    return _by_live_range(ops)


def _without_argument_check(ops: list[Op]) -> list[Op]:
    # Jump over the test that every function begins with, and over the call that raises.
    names = [op.name for op in ops]
    test, after = names.index("branch"), names.index("call") + 1
    return [*ops[:test], Op("jump", label=ops[after].label), *ops[test:]]


def _helper(place: int) -> Op:
    return Op("ldr", "r3", (_TABLE, place))


def _with_slots(ops: list[Op]) -> list[Op]:
    # Make each call name the slots that it reads. If some address goes to anything but a plain
    # call of a function, any call may read or write any slot.
    ops = list(ops)
    for i in (i for i, op in enumerate(ops) if op.name == "address"):
        match ops[i : i + 5]:
            case [
                Op(_, "r2", (int(first),)),
                Op("mov", "r0"),
                Op("mov", "r1", (int(count),)),
                load,
                Op("call") as call,
            ] if load == _helper(_CALL_FUNCTION) and count < 256:
                slots = (f"s{first + k}" for k in range(count))
                ops[i + 4] = call._replace(operands=(*slots, *call.operands))
            case _:
                every = sorted(set(filter(is_slot, variables(ops))))
                call = Op("call", "r0", (*every, *CALLER_SAVED), detail=ANY_SLOT)
                return [call if op.name == "call" else op for op in ops]
    return ops


def _with_helpers(ops: list[Op], inner: bool) -> list[Op]:
    # The usual helpers are looked up once. The core's integers are small, so it needs none to
    # make objects of them: it tags them, as mpy-cross does constants.
    new = fresh(ops)
    held = {_helper(place): new() for place in (_FROM_OBJECT, _CALL_FUNCTION)}
    result: list[Op] = []
    for op in ops:
        if op.name == "call" and op.detail != ANY_SLOT:
            if inner and result[-2:] == [move("r1", _INTEGER), _helper(_TO_OBJECT)]:
                result += [Op("lsl", "r0", ("r0", 1)), Op("add", "r0", ("r0", 1))]
                continue
            if result[-1] in (_helper(_FROM_OBJECT), _helper(_TO_OBJECT)):
                op = op._replace(operands=("r0", "r1", "r3"), detail=PURE)
            if result[-1] in held:
                result[-1] = move("r3", held[result[-1]])
        result.append(op)
        if op.name == "call":  # which a helper with fewer arguments would seem to need
            result += [move("r1", 0), move("r2", 0)]
    # It takes three loads to reach the table: from the function, its module and their constants.
    at = [i for i, op in enumerate(result) if op[:2] == ("ldr", _TABLE)][2] + 1
    return [*result[:at], *(load._replace(result=held[load]) for load in held), *result[at:]]


def _by_live_range(ops: list[Op]) -> list[Op]:
    # Each assignment begins a range. Those that reach one label, and are live there, are joined.
    live = live_after(ops)
    parents: list[int] = []
    origins: list[Operand] = []

    def begin(variable: Operand) -> int:
        parents.append(len(parents))
        origins.append(variable)
        return parents[-1]

    def root(range_: int) -> int:
        while parents[range_] != range_:
            range_ = parents[range_]
        return range_

    at_label = {
        op.label: {x: begin(x) for x in sorted(live[i], key=str)}
        for i, op in enumerate(ops)
        if op.name == "label"
    }
    now: dict[Operand, int] = {each: begin(each) for each in CALLER_SAVED}
    ranges: list[tuple[int, list[int]]] = []
    for i, op in enumerate(ops):
        read = [now[x] if x in now else begin(x) for x in op.operands]
        if op.label >= 0 and not (op.name == "label" and ops[i - 1].name in ("jump", "return")):
            for variable, range_ in at_label[op.label].items():
                parents[root(now.get(variable, range_))] = root(range_)
        if op.name == "label":
            now = dict(at_label[op.label])
        now[op.result] = begin(op.result)
        ranges.append((now[op.result], read))

    calls = (read for op, (_, read) in zip(ops, ranges, strict=True) if op.name == "call")
    in_memory = any(op.name == "call" and op.detail == ANY_SLOT for op in ops)
    kept = {root(r) for read in calls for r in read if is_slot(origins[r])}

    def name(range_: int) -> Operand:
        origin = origins[range_]
        free = is_slot(origin) and not in_memory and root(range_) not in kept
        return f"r{len(REGISTERS) + root(range_)}" if free or is_register(origin) else origin

    lifted = [
        op._replace(result=str(name(result)), operands=tuple(map(name, read)))
        for op, (result, read) in zip(ops, ranges, strict=True)
    ]
    lifted[:4] = (move(op.result, each) for op, each in zip(lifted, CALLER_SAVED, strict=False))
    return lifted
