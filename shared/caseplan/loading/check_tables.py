"""Checking a pack's settings and tables."""

from caseplan.compat import const
from caseplan.loading.rows import below, rows
from caseplan.model.costs import INFINITE
from caseplan.model.spelling import Names
from caseplan.model.strategy import MERGING, Strategy
from caseplan.model.workspace import MOST_ARGUMENTS, Workspace, arity

TYPE_CHECKING = False
if TYPE_CHECKING:
    from caseplan.pack import Pack

_MOST = const(16000)  # facts, or operators


def check_tables(pack: "Pack", w: Workspace, strategy: Strategy, names: Names) -> None:
    """Raise PackError unless they are all in range."""
    s = w.sizes
    if not (
        (w.size > w.width or s.positives + s.negations == w.facts)
        and s.positives + s.negations <= w.facts <= min(s.atoms, _MOST)
        and w.actions <= w.operators <= _MOST
        and s.first_predicate <= s.first_negation <= s.first_constant <= s.first_object
        and s.first_object + s.objects == len(names.words) < 0x4000
        and s.mean_cost > 0
        and 1 <= strategy.stride <= 24
        and 1 <= strategy.most_steps <= 8192
        and strategy.arena_words >= 1024
        and not ((w.rules or w.size > w.width) and strategy.passes & MERGING)
    ):
        raise pack.damaged("its sizes are inconsistent")
    if not (_operators(w) and _spellings(w, names) and _actions(pack, w)):
        raise pack.damaged("its tables are inconsistent")


def _operators(w: Workspace) -> bool:
    facts, actions, operators, rules = w.facts, w.actions, w.operators, memoryview(w.rules)
    after = memoryview(w.after)  # a start and an end for each fact, and then facts
    return (
        len(rules) == (operators + 1 if operators > actions else 0)
        and (not rules or min(rules[: actions + 1]) >= actions)
        and below(rules, operators + 1)
        and below(rules[actions + 1 :], actions)
        and rows(w.pre, operators, facts, 250)
        and rows(w.add, operators, facts)
        and rows(w.delete, operators, facts)
        and rows(w.makers, facts, operators)
        and len(after) >= 2 * facts
        and (not facts or min(after[: 2 * facts]) >= 2 * facts)
        and below(after[: 2 * facts], len(after) + 1)
        and below(after[2 * facts :], facts)
        and len(w.costs) in (0, operators, 2 * operators + 2, 2 * (operators + actions) + 2)
        and all(w.costs[i] < INFINITE >> 16 for i in range(1, w.wide and len(w.costs), 2))
        and len(w.ranks) == facts
        and below(w.twins, w.sizes.positives)
    )


def _spellings(w: Workspace, names: Names) -> bool:
    s, terms, symbols, slots = w.sizes, w.terms, w.symbols, names.slots
    first_predicate, first_object = s.first_predicate, s.first_object
    if not (
        rows(terms, s.atoms, len(names.words))
        and len(symbols) == 3 * first_object
        and all(arity(symbols, symbol) <= MOST_ARGUMENTS for symbol in range(first_object))
        and 0 < len(slots) <= 0x8000
        and min(slots) == 0
        and below(slots, s.positives + 1)
    ):
        return False
    end = terms[0]
    for atom in range(s.atoms):
        at, end = end, terms[atom + 1]
        if at == end or not first_predicate <= terms[at] < first_object:
            return False
        if end - at != 1 + arity(symbols, terms[at]):
            return False
        for i in range(at + 1, end):
            if terms[i] < first_object:
                return False
    return True


def _actions(pack: "Pack", w: Workspace) -> bool:
    schemas, s = w.schemas, w.sizes
    wide = s.objects > 256
    if len(schemas) != 2 * s.first_predicate + 2 or schemas[0] or schemas[1]:
        return False
    for schema in range(s.first_predicate):
        first, start, last, end = schemas[2 * schema : 2 * schema + 4]
        if last < first or end - start != (last - first) * arity(w.symbols, schema) << wide:
            return False
    return (
        schemas[-2] == w.actions
        and schemas[-1] == len(w.arguments)
        and below(pack.read_words(b"ARGS") if wide else w.arguments, s.objects)
    )
