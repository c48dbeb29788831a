"""Checking a planning pack before a kernel reads it: viper has no bounds checks.

A checksum catches damage, but not a file that was written wrong. What passes here cannot make the
planner read or write out of bounds, or loop for ever.
"""

from caseplan.planning.tables import (
    GOAL_ATOMS,
    GOAL_STEPS,
    LIFTED_GOALS,
    MOST_ARGUMENTS,
    PLAN_STEPS,
    WHOLE_PLANS,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from array import array

    from caseplan.memory.store import Store
    from caseplan.pack import Pack
    from caseplan.planning.names import Names
    from caseplan.planning.tables import Strategy
    from caseplan.planning.task import Task


def validate(
    pack: "Pack", task: "Task", strategy: "Strategy", store: "Store", names: "Names"
) -> None:
    """Raise PackError unless every table, probe and case is in range."""
    if not _settings(task, strategy, names):
        raise pack.damaged("its sizes are inconsistent")
    if not (_operators(task) and _spellings(task, names) and _actions(pack, task)):
        raise pack.damaged("its tables are inconsistent")
    if strategy.kind != WHOLE_PLANS and not _index(pack, task, strategy):
        raise pack.damaged("its index is inconsistent")
    if not _probes(pack, task, strategy, store):
        raise pack.damaged("its probes are inconsistent")
    at = 0
    while at < store.end:
        size = store.data[at] | store.data[at + 1] << 8
        if not _case(store.data[at : at + size], store.key_at, task, strategy.kind):
            raise pack.damaged("its cases are inconsistent")
        at += size


def _below(values: "array[int] | bytearray | memoryview", limit: int) -> bool:
    return not values or max(values) < limit


def _rows(table: "array[int]", rows: int, limit: int, longest: int = 0xFFFF) -> bool:
    # Whether `table` is `rows` lists of numbers below `limit`.
    if len(table) <= rows or table[0] != rows + 1 or table[rows] > len(table):
        return False
    for row in range(rows):
        if not 0 <= table[row + 1] - table[row] <= longest:
            return False
    return _below(memoryview(table)[rows + 1 :], limit)


def _spans(table: "array[int]", facts: int) -> bool:
    # Whether `table` starts with a start and an end for each fact, and the rest are facts.
    spans = memoryview(table)[: 2 * facts]
    return (
        len(spans) == 2 * facts
        and _below(memoryview(table)[2 * facts :], facts)
        and all(2 * facts <= offset <= len(table) for offset in spans)
    )


def _settings(task: "Task", strategy: "Strategy", names: "Names") -> bool:
    return (
        task.positives <= task.facts <= min(task.atoms, 16000)
        and task.actions <= task.operators <= 16000
        and task.first_predicate <= task.first_negation <= task.first_constant
        and task.first_constant <= task.first_object
        and task.first_object + task.objects == len(names.words) < 0x4000
        and task.mean_cost > 0
        and strategy.kind <= LIFTED_GOALS
        and 1 <= strategy.stride <= GOAL_STEPS
        and 1 <= strategy.most_steps <= 8192
        and strategy.arena_words >= 1024
        and _recipe(strategy.polish, task)
        and _recipe(strategy.search_polish, task)
    )


def _recipe(recipe: int, task: "Task") -> bool:
    return not task.rules or recipe in (0, 3)


def _operators(task: "Task") -> bool:
    facts, actions, operators, rules = task.facts, task.actions, task.operators, task.rules
    if len(rules) != (operators + 1 if operators > actions else 0):
        return False
    if rules and not (
        min(memoryview(rules)[: actions + 1]) >= actions
        and _below(rules, operators + 1)
        and _below(memoryview(rules)[actions + 1 :], actions)
    ):
        return False
    return (
        _rows(task.pre, operators, facts, 250)
        and _rows(task.add, operators, facts)
        and _rows(task.delete, operators, facts)
        and _users(task)
        and _rows(task.makers, facts, operators)
        and _rows(task.mutexes, task.groups, facts)
        and _spans(task.after, facts)
        and len(task.costs) in (0, operators)
        and len(task.ranks) == facts
        and len(task.twins) == facts - task.positives
        and _below(task.twins, task.positives)
    )


def _users(task: "Task") -> bool:
    users, hops = task.users, memoryview(task.hops)
    return (
        len(users) == task.facts + 2
        and _below(users, len(hops) + 1)
        and all(
            users[row] >= users[row + 1] or sum(hops[users[row] : users[row + 1]]) < task.operators
            for row in range(task.facts + 1)
        )
    )


def _spellings(task: "Task", names: "Names") -> bool:
    terms, symbols, first_object = task.terms, task.symbols, task.first_object
    if not (
        _rows(terms, task.atoms, len(names.words))
        and len(symbols) == 3 * first_object
        and 0 < len(task.slots) <= 0x8000
        and min(task.slots) == 0
        and _below(task.slots, task.positives + 1)
    ):
        return False
    for symbol in range(first_object):
        arity = symbols[3 * symbol]
        typed = task.first_predicate <= symbol < task.first_negation
        if arity > MOST_ARGUMENTS or (
            typed and (symbols[3 * symbol + 2] + arity) * task.objects > 8 * len(names.types)
        ):
            return False
    for atom in range(task.atoms):
        at, end = terms[atom], terms[atom + 1]
        if at == end or not task.first_predicate <= terms[at] < first_object:
            return False
        if end - at != 1 + symbols[3 * terms[at]]:
            return False
        for i in range(at + 1, end):
            if terms[i] < first_object:
                return False
    return True


def _actions(pack: "Pack", task: "Task") -> bool:
    schemas = task.schemas
    wide = task.objects > 256
    if len(schemas) != 2 * task.first_predicate + 2 or schemas[0] or schemas[1]:
        return False
    for schema in range(task.first_predicate):
        first, start, last, end = schemas[2 * schema : 2 * schema + 4]
        if last < first or end - start != (last - first) * task.symbols[3 * schema] << wide:
            return False
    return (
        schemas[-2] == task.actions
        and schemas[-1] == len(task.arguments)
        and _below(pack.read_words(b"ARGS") if wide else task.arguments, task.objects)
    )


def _index(pack: "Pack", task: "Task", strategy: "Strategy") -> bool:
    index = pack.read_words(b"INDX")
    if pack.size(b"KIND") != task.first_object + task.objects:
        return False
    if strategy.kind != LIFTED_GOALS:
        return True
    objects = task.objects
    rows = index[0] - 1 if index else 0
    if not (
        task.first_predicate < 64
        and task.first_object <= 128
        and objects <= 256
        and _rows(index, rows, max(task.atoms, 1))
        and index[rows] < len(index)
    ):
        return False
    for symbol in range(task.first_predicate, task.first_object):
        if task.symbols[3 * symbol + 1] + task.symbols[3 * symbol] * objects >= rows:
            return False

    schemas = pack.read_words(b"SCHM")
    if not _rows(schemas, task.first_predicate, task.first_object + objects + 128):
        return False
    for schema in range(task.first_predicate):
        arity = task.symbols[3 * schema]
        at, end = schemas[schema] + arity, schemas[schema + 1]
        if at > end or not _below(memoryview(schemas)[at - arity : at], 128):
            return False
        while at < end:
            if not task.first_constant <= schemas[at] < task.first_object:
                return False
            terms = memoryview(schemas)[at + 1 : at + 1 + task.symbols[3 * schemas[at]]]
            for term in terms:
                if term >= arity and not 0 <= term - 32 - task.first_object < objects:
                    return False
            at += 1 + task.symbols[3 * schemas[at]]
        if at != end:
            return False
    return True


def _probes(pack: "Pack", task: "Task", strategy: "Strategy", store: "Store") -> bool:
    sample = pack.read_words(b"PROB")
    whole = strategy.kind == WHOLE_PLANS
    stride = task.width + (task.width if whole else 1)
    if len(sample) != 3 + store.probes * stride:
        return False
    if sample[0] > store.probes or sample[1] >= max(store.probes, 1):
        return False
    return whole or all(
        sample[2 + stride * (i + 1)] < max(task.facts, 1) for i in range(store.probes)
    )


def _case(record: bytearray, key_at: int, task: "Task", kind: int) -> bool:
    body = key_at + (record[8] | record[9] << 8)
    if body + 1 >= len(record) or record[3] & 15 > 3:
        return False
    whole = kind == WHOLE_PLANS
    lifted = kind == LIFTED_GOALS
    at = key_at + whole
    atoms = variables = 0
    while at < body:
        atoms += 1
        head = record[at]
        if not lifted:
            if head < 128 or (head - 128 << 8 | record[at + 1]) >= task.facts:
                return False
            at += 2
            continue
        if not task.first_predicate <= head < task.first_object:
            return False
        end = at + 1 + task.symbols[3 * head]
        for term in record[at + 1 : end]:
            variables += term >> 7
            if variables > 32 or (term < 128 and not _known(term, variables, task)):
                return False
        at = end
    if at != body or (record[key_at] > atoms if whole else atoms > GOAL_ATOMS or record[9]):
        return False

    at += 1
    steps = 0
    while at < len(record):
        steps += 1
        head = record[at]
        at += 1
        if head == 255:
            continue
        head &= 63
        if not lifted:
            if at == len(record) or (head << 8 | record[at]) >= task.actions:
                return False
            at += 1
            continue
        if head >= task.first_predicate:
            return False
        end = at + task.symbols[3 * head]
        for term in record[at:end]:
            if not _known(term, variables, task):
                return False
        at = end
    return at == len(record) and steps <= record[body] <= (PLAN_STEPS if whole else GOAL_STEPS)


def _known(term: int, variables: int, task: "Task") -> bool:
    return term < variables or 32 <= term < min(128, 32 + task.objects)
