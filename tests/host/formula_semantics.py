"""The vocabulary of the random domains, and what formulas mean, with none of the product's code.

A formula is a nested tuple that prints as PDDL. Its meaning is found by evaluating it on a set of
atoms, with no grounding, folding or normal form in between. A number's value is in the set too, as
("=", term, Fraction).
"""

from fractions import Fraction
from itertools import product
from operator import add, eq, ge, gt, le, lt, mul, sub, truediv

SUBTYPES = {"place": {"place"}, "thing": {"thing", "gadget"}, "gadget": {"gadget"}}
CONSTANTS = {"home": "place"}
OBJECTS = {"p1": "place", "p2": "place", "t1": "thing", "g1": "gadget"}
PREDICATES = {
    "at": ("thing", "place"),
    "held": ("thing",),
    "here": ("place",),
    "lit": ("place",),
    "flag": (),
    "link": ("place", "place"),
    "heavy": ("thing",),
    "safe": ("place",),
}
STATIC = ("link", "heavy", "safe")
CHANGING = tuple(name for name in PREDICATES if name not in STATIC)

FUNCTIONS = {"fuel": (), "stock": ("place",), "weight": ("thing",)}
"""No action changes a weight. One that changes fuel needs it in range, so the states are finite."""
ARITHMETIC = {"+": add, "-": sub, "*": mul, "/": truediv}
RELATIONS = {"<": lt, "<=": le, "=": eq, ">=": ge, ">": gt}
ANY_PLACE = ("?v", "-", "place")
DERIVED = {
    "vacant": (
        {"?x": "place"},
        ("not", ("exists", ("?v", "-", "thing"), ("at", "?v", "?x"))),
    ),
    "joined": (
        {"?x": "place", "?y": "place"},
        (
            "or",
            ("link", "?x", "?y"),
            ("exists", ANY_PLACE, ("and", ("link", "?x", "?v"), ("joined", "?v", "?y"))),
        ),
    ),
    "powered": (
        {"?x": "place"},
        (
            "or",
            ("here", "?x"),
            ("exists", ANY_PLACE, ("and", ("link", "?v", "?x"), ("lit", "?v"), ("powered", "?v"))),
        ),
    ),
    "idle": ({"?x": "place"}, ("and", ("vacant", "?x"), ("not", ("powered", "?x")))),
}
SIGNATURES = PREDICATES | FUNCTIONS | {n: tuple(each[0].values()) for n, each in DERIVED.items()}


def text(form):
    if isinstance(form, Fraction):
        return f"{float(form):g}"
    return form if isinstance(form, str) else f"({' '.join(map(text, form))})"


def typed(variables):
    return tuple(word for name, kind in variables.items() for word in (name, "-", kind))


def of_type(kind, objects):
    return [name for name, its in objects.items() if its in SUBTYPES[kind]]


def all_atoms(predicates, objects):
    return [
        atom
        for name in predicates
        for atom in product([name], *(of_type(kind, objects) for kind in SIGNATURES[name]))
    ]


def values_in(state):
    return {fact[1]: fact[2] for fact in state if fact[0] == "="}


def value(form, state, binding):
    """An expression's value, or None if it has none."""
    if not isinstance(form, tuple):
        return binding.get(form, form)
    if form[0] not in ARITHMETIC:
        return values_in(state).get(tuple(binding.get(term, term) for term in form))
    operands = [value(each, state, binding) for each in form[1:]]
    return None if None in operands else ARITHMETIC[form[0]](*operands)


def holds(form, state, objects, binding, wanted=True, trail=()):
    """Whether the formula has the wanted value. Comparing an undefined number has neither."""
    head, *rest = form
    if head == "not":
        return holds(rest[0], state, objects, binding, not wanted, trail)
    if head == "imply":
        return holds(("or", ("not", rest[0]), rest[1]), state, objects, binding, wanted, trail)
    if head in ("and", "or", "forall", "exists"):
        if head in ("and", "or"):
            parts = [(part, binding) for part in rest]
        else:
            (variable, _, kind), body = rest
            parts = [(body, {**binding, variable: name}) for name in of_type(kind, objects)]
        values = (holds(part, state, objects, inner, wanted, trail) for part, inner in parts)
        return all(values) if (head in ("and", "forall")) == wanted else any(values)
    if head in RELATIONS:
        sides = [value(side, state, binding) for side in rest]
        return None not in sides and RELATIONS[head](*sides) == wanted
    atom = (head, *(binding.get(term, term) for term in rest))
    if head not in DERIVED:
        return (atom in state) == wanted
    # No proof of a derived fact needs that fact.
    parameters, body = DERIVED[head]
    inner = dict(zip(parameters, atom[1:], strict=True))
    return (
        atom not in trail and holds(body, state, objects, inner, True, (*trail, atom))
    ) == wanted


def changes(form, state, objects, binding):
    """Each (atom, truth) and each (term, (how, amount)) that an effect brings about."""
    head, *rest = form
    if head == "and":
        for part in rest:
            yield from changes(part, state, objects, binding)
    elif head == "when":
        if holds(rest[0], state, objects, binding):
            yield from changes(rest[1], state, objects, binding)
    elif head == "forall":
        (variable, _, kind), body = rest
        for name in of_type(kind, objects):
            yield from changes(body, state, objects, {**binding, variable: name})
    elif head in ("assign", "increase", "decrease"):
        term = tuple(binding.get(each, each) for each in rest[0])
        yield term, (head, value(rest[1], state, binding))
    else:
        atom = rest[0] if head == "not" else form
        yield tuple(binding.get(term, term) for term in atom), head != "not"


def apply(made, state):
    """The state after these changes and their cost, or None if they conflict or lack a value."""
    values = values_in(state) | {("total-cost",): 0}
    updates = [each for each in made if each[1] not in (True, False)]
    for term, (how, amount) in updates:
        rivals = {update for other, update in updates if other == term}
        if amount is None or (len(rivals) > 1 if how == "assign" else term not in values):
            return None
        sign = 1 if how == "increase" else -1
        values[term] = amount if how == "assign" else values[term] + sign * amount
    cost = values.pop(("total-cost",))
    kept = state - {atom for atom, truth in made if truth is False}
    facts = {fact for fact in kept if fact[0] != "="} | {a for a, truth in made if truth is True}
    return frozenset(facts | {("=", *each) for each in values.items()}), cost
