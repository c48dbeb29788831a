"""From a formula to its ground alternatives: quantifiers, derived predicates and constants go."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from caseplan_host.grounding.alternatives import (
    ALWAYS,
    Algebra,
    Alternatives,
    compare,
    literals_of,
    needs,
    only,
)
from caseplan_host.pddl import flags
from caseplan_host.pddl.arithmetic import Expression, Sum, evaluate
from caseplan_host.pddl.derived import Definition
from caseplan_host.pddl.formulas import (
    Compare,
    Formula,
    Junction,
    Quantifier,
    Test,
)
from caseplan_host.pddl.universe import Binding, Universe, bind
from caseplan_host.task import Atom, Literal


def substitute(atom: Atom, binding: Binding) -> Atom:
    return tuple([binding.get(term, term) for term in atom])


@dataclass(frozen=True)
class Setting:
    """What is known of every state."""

    universe: Universe
    definitions: Mapping[str, Definition]
    constant: Collection[str]
    true: Collection[Atom]
    """The facts of the constant predicates, at least."""
    value_of: Callable[[Atom], Sum | None]
    """A term's constant value, or the fluent that it is, or None if it never has a value."""
    doubtful: Callable[[Atom], bool]
    """Whether a fluent may be undefined."""
    possible: Collection[Atom] | None = None
    """The other facts that can be true, if not all can."""
    absent: Collection[str] = ()
    """The objects that a problem may lack."""


@dataclass
class _Fixpoint:
    """The atoms of one recursive definition, with the ways to derive them that are known so far."""

    cycle: frozenset[str]
    current: Atom
    pending: dict[Atom, None] = field(default_factory=dict)
    known: dict[Atom, Alternatives] = field(default_factory=dict)
    readers: dict[Atom, dict[Atom, None]] = field(default_factory=lambda: defaultdict(dict))


class Expander(Algebra):
    """Puts formulas into disjunctive normal form, within one budget of steps for them all."""

    def __init__(self, setting: Setting) -> None:
        super().__init__()
        self.setting = setting
        self.universe = setting.universe
        self.essential: set[str] = set()
        """The objects that sway a quantifier even in a state with no fact about them."""
        self.consulted: set[Atom] = set()
        """Collects the terms that are looked up."""
        self.consulted_by_rules: set[Atom] = set()
        self._derived: dict[Literal, Alternatives] = {}
        self._fixpoint: _Fixpoint | None = None
        self._completions: dict[Atom, set[str]] | None = None

    def expand(self, formula: Formula, binding: Binding) -> Alternatives:
        self.spend(1)
        if isinstance(formula, Test):
            return self._test(substitute(formula.atom, binding), formula.value)
        if isinstance(formula, Compare):
            difference, defined = self.evaluate(formula.difference, binding)
            return self.conjoin([defined, compare(difference, formula.relation)])
        if isinstance(formula, Junction):
            parts = (self.expand(part, binding) for part in formula.parts)
        else:
            parts = self._instances(formula, binding)
        return self.conjoin(parts) if formula.every else self.disjoin(parts)

    def evaluate(self, expression: Expression, binding: Binding) -> tuple[Sum, Alternatives]:
        """An expression's value, and the condition that it has one."""
        conditions = []

        def value_of(term: Atom) -> Sum | None:
            self.spend(4)
            term = substitute(term, binding)
            self.consulted.add(term)
            value = self.setting.value_of(term)
            if value and value.terms and self.setting.doubtful(term):
                conditions.append((flags.undefined(term), False))
            return value

        value = evaluate(expression, value_of)
        return (Sum(), []) if value is None else (value, [frozenset(conditions)])

    def _test(self, atom: Atom, value: bool) -> Alternatives:
        setting = self.setting
        if atom[0] in setting.definitions:
            result = self._derive(atom, value)
        elif atom[0] == "=":
            result = ALWAYS if (atom[1] == atom[2]) == value else []
        elif atom[0] in setting.constant:
            result = ALWAYS if (atom in setting.true) == value else []
        elif setting.possible is None or atom in setting.possible:
            result = only(atom, value)
        else:
            result = [] if value else ALWAYS
        if not result and self.refuted is not None:
            self.refuted.append((atom, value))
        return result

    def _instances(self, formula: Quantifier, binding: Binding) -> Iterator[Alternatives]:
        for name in self._candidates(formula, binding):
            part = self.expand(formula.body, {**binding, formula.variable.name: name})
            if formula.every:
                neutral = any(
                    len(each) == sum(not v and name in atom[1:] for atom, v in literals_of(each))
                    for each in part
                )
            else:
                neutral = all(needs(each, name) for each in part)
            self.spend(2 + len(part))
            if not neutral:
                self.essential.add(name)
                if name in self.setting.absent:
                    there = only(flags.absent(name), formula.every)
                    part = (self.disjoin if formula.every else self.conjoin)([there, part])
            yield part

    def _candidates(self, formula: Quantifier, binding: Binding) -> Sequence[str]:
        """The objects of the variable's type, less those for which a constant fact settles it."""
        variable, body = formula.variable, formula.body
        parts = body.parts if isinstance(body, Junction) and body.every != formula.every else ()
        # A goal that fails is explained by every literal, so none is skipped for it.
        for part in parts if self.refuted is None else ():
            if (
                isinstance(part, Test)
                and part.value != formula.every
                and part.atom[0] in self.setting.constant
                and part.atom.count(variable.name) == 1
            ):
                names = self._complete(substitute(part.atom, {**binding, variable.name: ""}))
                self.spend(len(names) // 8)
                return sorted(name for name in names if self.universe.admits(variable.type, name))
        return self.universe[variable.type]

    def _complete(self, pattern: Atom) -> Collection[str]:
        """The objects that make a true fact when put in the pattern's empty place."""
        if self._completions is None:
            self._completions = defaultdict(set)
            for fact in self.setting.true:
                for place in range(1, len(fact)):
                    self._completions[*fact[:place], "", *fact[place + 1 :]].add(fact[place])
        return self._completions.get(pattern, ())

    def _derive(self, atom: Atom, value: bool) -> Alternatives:
        if (atom, value) in self._derived:
            return self._derived[atom, value]
        fixpoint, cycle = self._fixpoint, self.setting.definitions[atom[0]].cycle
        if fixpoint and atom[0] in fixpoint.cycle:
            fixpoint.readers[atom][fixpoint.current] = None
            if atom not in fixpoint.known:
                fixpoint.pending[atom] = None
            return fixpoint.known.setdefault(atom, [])
        # The result is kept for other actions, so what it consults is not this action's alone.
        outer = self.refuted, self.consulted
        self.refuted, self.consulted = None, self.consulted_by_rules
        if not cycle:
            self._derived[atom, value] = self._apply_rules(atom, value)
        elif value:
            self._solve(_Fixpoint(cycle, atom, {atom: None}, {atom: []}))
        else:
            self._derived[atom, value] = self.negate(self._derive(atom, True))
        self.refuted, self.consulted = outer
        return self._derived[atom, value]

    def _apply_rules(self, atom: Atom, value: bool) -> Alternatives:
        parts = (
            self.expand(rule.body if value else rule.negation, bind(rule.parameters, atom[1:]))
            for rule in self.setting.definitions[atom[0]].rules
            if all(map(self.universe.admits, (each.type for each in rule.parameters), atom[1:]))
        )
        return self.disjoin(parts) if value else self.conjoin(parts)

    def _solve(self, fixpoint: _Fixpoint) -> None:
        """Apply the rules until no atom gains an alternative."""
        outer, self._fixpoint = self._fixpoint, fixpoint
        while fixpoint.pending:
            atom = fixpoint.current = fixpoint.pending.popitem()[0]
            found = self._apply_rules(atom, True)
            if set(found) != set(fixpoint.known[atom]):
                fixpoint.known[atom] = found
                fixpoint.pending |= fixpoint.readers[atom]
        self._derived |= {(atom, True): found for atom, found in fixpoint.known.items()}
        self._fixpoint = outer
