"""Small random PDDL domains and problems. `extras` switches on any of EXTRAS."""

from collections import deque
from dataclasses import dataclass, field, replace
from fractions import Fraction
from itertools import product

from tests.host.formula_semantics import (
    CHANGING,
    CONSTANTS,
    DERIVED,
    FUNCTIONS,
    OBJECTS,
    PREDICATES,
    RELATIONS,
    SIGNATURES,
    STATIC,
    SUBTYPES,
    all_atoms,
    apply,
    changes,
    holds,
    of_type,
    text,
    typed,
    value,
    values_in,
)

EXTRAS = ("numbers", "durations", "derived", "timing", "undefined", "objects")
"""With "timing", effects read ?duration and conditions from the start, and metrics weigh the time.
With the last two, samples may leave numbers without a value, and may differ in their objects.
unified-planning reads only the first two, and no action that always assigns and adds to one number.
"""
AMOUNTS = tuple(map(Fraction, ("0", "0.5", "1", "2")))


@dataclass(frozen=True)
class Timing:
    """What makes an operator durative. Its precondition and effect are then those of its start."""

    least: object
    most: object
    """The duration's bounds. Unless they are one, the least is above zero, and is taken."""
    invariant: tuple
    condition: tuple
    effect: tuple
    foreseen: tuple
    """A condition on the start, and what it brings about at the end."""


@dataclass(frozen=True)
class Move:
    state: frozenset
    cost: Fraction
    duration: Fraction | None


@dataclass(frozen=True)
class Operator:
    parameters: dict
    precondition: tuple
    effect: tuple
    cost: int
    timing: Timing | None = None


@dataclass(frozen=True)
class Scene:
    """A problem. Its objects include the constants, and its state the static facts."""

    objects: dict
    state: frozenset
    goal: tuple
    extras: tuple = ()


@dataclass(frozen=True)
class RandomDomain:
    operators: dict
    priced: bool
    known: dict = field(default_factory=dict)
    extras: tuple = ()
    time_weight: Fraction = Fraction(0)
    """Of total-time in the metric."""

    def pddl(self):
        predicates = [
            (name, *typed({f"?a{place}": kind for place, kind in enumerate(kinds)}))
            for name, kinds in PREDICATES.items()
        ]
        functions = [
            (name, *typed({f"?a{place}": kind for place, kind in enumerate(kinds)}))
            for name, kinds in FUNCTIONS.items()
            if "numbers" in self.extras
        ] + ["(total-cost) - number"] * self.priced
        rules = [
            ((n, *typed(v)), body) for n, (v, body) in DERIVED.items() if "derived" in self.extras
        ]
        needs = [":typing :action-costs"] * self.priced
        needs += [":numeric-fluents :durative-actions :duration-inequalities"] * bool(self.extras)
        sections = [
            (":requirements", ":adl", *needs),
            "(:types place thing - object gadget - thing)",
            (":constants", *typed(CONSTANTS)),
            (":predicates", *predicates, *(head for head, _ in rules)),
            (":functions", *functions) if functions else "",
            *((":derived", *rule) for rule in rules),
            *(self.action_form(name) for name in self.operators),
        ]
        return "(define (domain random)\n" + "\n".join(map(text, sections)) + ")"

    def action_form(self, name):
        each = self.operators[name]
        effect = (*each.effect, f"(increase (total-cost) {each.cost})" * self.priced)
        head, timing = (name, ":parameters", typed(each.parameters)), each.timing
        if not timing:
            return (":action", *head, ":precondition", each.precondition, ":effect", effect)
        bounds = ("and", (">=", "?duration", timing.least), ("<=", "?duration", timing.most))
        duration = ("=", "?duration", timing.least) if timing.least == timing.most else bounds
        conditions = [("at start", each.precondition), ("over all", timing.invariant)]
        conditions.append(("at end", timing.condition))
        effects = [("at start", effect), ("at end", timing.effect)]
        if timing.foreseen:
            effects.append(
                ("when", ("at start", timing.foreseen[0]), ("at end", timing.foreseen[1]))
            )
        parts = (":condition", ("and", *conditions), ":effect", ("and", *effects))
        return (":durative-action", *head, ":duration", duration, *parts)

    def problem_pddl(self, scene):
        objects = {name: kind for name, kind in scene.objects.items() if name not in CONSTANTS}
        metric = "(total-cost)"
        if self.time_weight:
            metric = ("+", metric, ("*", self.time_weight, "(total-time)"))
        sections = [
            (":objects", *typed(objects)),
            (":init", *sorted(scene.state), "(= (total-cost) 0)" * self.priced),
            (":goal", scene.goal),
            (":metric minimize", metric) if self.priced else "",
        ]
        return "(define (problem scene) (:domain random)\n" + "\n".join(map(text, sections)) + ")"

    def successors(self, state, objects):
        """The state that each applicable action leads to."""
        return {step: move.state for step, move in self.moves(state, objects).items()}

    def moves(self, state, objects):
        """The same, with each action's cost and duration."""
        key = (state, tuple(objects))
        if key in self.known:
            return self.known[key]
        found = self.known[key] = {}
        for name, each in self.operators.items():
            for names in product(*(of_type(kind, objects) for kind in each.parameters.values())):
                binding = dict(zip(each.parameters, names, strict=True))
                if move := self.move(each, state, objects, binding):
                    found[name, *names] = move
        return found

    def move(self, operator, before, objects, binding):
        timing, duration = operator.timing, None
        phases = [(operator.precondition, operator.effect)]
        if timing:
            duration, most = (value(each, before, binding) for each in (timing.least, timing.most))
            if None in (duration, most) or not 0 <= duration <= most:
                return None
            binding = {**binding, "?duration": duration}
            effect = timing.effect
            if timing.foreseen and holds(timing.foreseen[0], before, objects, binding):
                effect = ("and", effect, timing.foreseen[1])
            phases.append((("and", timing.invariant, timing.condition), effect))
        state, cost = before, operator.cost + self.time_weight * (duration or 0)
        for condition, effect in phases:
            possible = holds(condition, state, objects, binding)
            result = possible and apply(list(changes(effect, state, objects, binding)), state)
            if not result:
                return None
            state, cost = result[0], cost + result[1]
        if not self.priced:
            timed = any(each.timing for each in self.operators.values())
            cost = (duration or 0) if timed else 1
        return Move(state, cost, duration)

    def reachable(self, scene, avoid=()):
        """Every state that the scene can reach, nearest first."""
        seen, queue = {scene.state}, deque([scene.state])
        while queue:
            state = queue.popleft()
            yield state
            for step, successor in self.successors(state, scene.objects).items():
                if successor not in seen and step not in avoid:
                    seen.add(successor)
                    queue.append(successor)


def random_atom(random, terms, predicates):
    choices = [name for name in predicates if all(of_type(k, terms) for k in SIGNATURES[name])]
    name = random.choice(choices)
    return (name, *(random.choice(of_type(kind, terms)) for kind in SIGNATURES[name]))


def random_amount(random, terms):
    """An expression that is never negative while fuel is not."""
    number, term = random.choice(AMOUNTS), random_atom(random, terms, FUNCTIONS)
    quotient = ("/", ("*", Fraction(4), term), Fraction(2))
    return random.choice([number, number, term, term, ("+", term, number), quotient])


def random_condition(random, terms, depth, extras=()):
    kind = random.choice(["and", "or", "not", "imply", "forall", "exists", "=", *"......"])
    if depth == 0 or kind == ".":
        atom = random_atom(random, terms, PREDICATES)
        if "derived" in extras and random.random() < 0.3:
            atom = random_atom(random, terms, DERIVED)
        if "numbers" in extras and random.random() < 0.4:
            sides = [random_atom(random, terms, FUNCTIONS), random_amount(random, terms)]
            atom = (random.choice(list(RELATIONS)), *random.sample(sides, 2))
        return ("not", atom) if random.random() < 0.4 else atom
    if kind == "=":
        return ("=", *random.choices(of_type("place", terms), k=2))
    if kind in ("forall", "exists"):
        variable = {f"?q{depth}": random.choice(list(SUBTYPES))}
        body = random_condition(random, terms | variable, depth - 1, extras)
        return (kind, typed(variable), body)
    count = 1 if kind == "not" else 2
    return (kind, *(random_condition(random, terms, depth - 1, extras) for _ in range(count)))


def random_effect(random, terms, extras=()):
    variable = {"?e": random.choice(list(SUBTYPES))} if random.random() < 0.2 else {}
    effect = random_atom(random, terms | variable, random.choice([CHANGING, ("lit", "flag")]))
    if random.random() < 0.4:
        effect = ("not", effect)
    if "numbers" in extras and random.random() < 0.6:
        how = random.choice(["assign", "increase", "decrease", "decrease"])
        effect = (how, ("fuel",), random_amount(random, terms | variable))
        if random.random() < 0.25:
            stock = random_atom(random, terms | variable, ["stock"])
            effect = ("assign", stock, random.choice(AMOUNTS[::2]))
    if random.random() < 0.5:
        effect = ("when", random_condition(random, terms | variable, 1, extras), effect)
    return ("forall", typed(variable), effect) if variable else effect


def with_extras(random, operator, extras, priced):
    """The operator with more effects, and perhaps with a duration."""
    terms, numbers = CONSTANTS | operator.parameters, "numbers" in extras

    def some(make, *depth):
        return [make(random, terms, *depth, extras) for _ in range(random.choice([0, 0, 1]))]

    effects = [*operator.effect[1:], *some(random_effect)]
    if priced and random.random() < 0.3:
        price = (
            "increase",
            ("total-cost",),
            random_amount(random, terms) if numbers else AMOUNTS[1],
        )
        effects.append(("when", random_condition(random, terms, 0, extras), price))
    timing = None
    if "durations" in extras and random.random() < 0.8:
        least = ("+", AMOUNTS[1], random_amount(random, terms) if numbers else AMOUNTS[2])
        later = [effect for effect in effects if random.random() < 0.5]
        effects = [effect for effect in effects if effect not in later]
        most = random.choice([least, least, Fraction(3)])
        if numbers and "timing" in extras and most == least and random.random() < 0.2:
            later.append(("increase", ("fuel",), "?duration"))
        checks = [("and", *some(random_condition, 0)) for _ in range(2)]
        foreseen = ()
        if "timing" in extras and random.random() < 0.2:
            flip = random.choice([("flag",), ("not", ("flag",))])
            foreseen = (random_condition(random, terms, 1, extras), flip)
        timing = Timing(least, most, *checks, ("and", *later, *some(random_effect)), foreseen)
    in_range = [(">=", ("fuel",), AMOUNTS[0]), ("<=", ("fuel",), Fraction(3))] * numbers
    return Operator(
        operator.parameters,
        (*operator.precondition, *in_range),
        ("and", *effects),
        operator.cost,
        timing,
    )


def random_domain(random, extras=()):
    """Actions that move things about, and so have mutexes, with random additions and lapses."""
    move, carry = {"?a": "place", "?b": "place"}, {"?t": "thing", "?a": "place"}
    skeletons = {
        "go": (move, [("here", "?a"), ("link", "?a", "?b")], ("here", "?a"), ("here", "?b")),
        "take": (carry, [("at", "?t", "?a"), ("here", "?a")], ("at", "?t", "?a"), ("held", "?t")),
        "put": (carry, [("held", "?t"), ("here", "?a")], ("held", "?t"), ("at", "?t", "?a")),
        "light": ({"?a": "place"}, [("here", "?a")], ("flag",), ("lit", "?a")),
    }
    operators = {}
    for name, (parameters, needs, old, new) in skeletons.items():
        terms = CONSTANTS | parameters
        needs = [atom for atom in needs if random.random() < 0.9]
        needs += [
            random_condition(random, terms, 2, extras) for _ in range(random.choice([0, 0, 1]))
        ]
        effects = [("not", old), new][random.random() < 0.1 :]
        if random.random() < 0.15:
            effects = [("when", random_condition(random, terms, 1, extras), ("and", *effects))]
        effects += [
            random_effect(random, terms, extras) for _ in range(random.choice([0, 0, 1, 2]))
        ]
        cost = random.randrange(4)
        operators[name] = Operator(parameters, ("and", *needs), ("and", *effects), cost)
    priced = random.random() < 0.3
    if not extras:
        return RandomDomain(operators, priced)
    operators = {n: with_extras(random, each, extras, priced) for n, each in operators.items()}
    timed = priced and "timing" in extras and any(each.timing for each in operators.values())
    weight = random.choice(AMOUNTS) * timed
    return RandomDomain(operators, priced, extras=extras, time_weight=weight)


def random_goal(random, objects, extras=()):
    literals = [random_atom(random, objects, CHANGING) for _ in range(random.randint(1, 3))]
    parts = [("not", atom) if random.random() < 0.2 else atom for atom in literals]
    if random.random() < 0.25:
        parts.append(random_condition(random, objects, 2, extras))
    if extras and random.random() < 0.3:
        parts.append(random_condition(random, objects, 0, extras))
    return ("and", *parts)


def tidy_state(random, objects):
    """Changing facts in which each thing is in one place."""
    places = of_type("place", objects)
    state = {("here", random.choice(places))}
    state |= {("at", name, random.choice(places)) for name in of_type("thing", objects)}
    return state | {atom for atom in all_atoms(("lit", "flag"), objects) if random.random() < 0.3}


def random_values(random, functions, objects, extras):
    terms = all_atoms(functions, objects) if "numbers" in extras else []
    if "undefined" in extras:
        terms = [term for term in terms if term == ("fuel",) or random.random() < 0.9]
    return {("=", term, random.choice(AMOUNTS)) for term in terms}


def random_scene(random, extras=()):
    objects = CONSTANTS | OBJECTS
    static = {atom for atom in all_atoms(STATIC, objects) if random.random() < 0.65}
    state = static | tidy_state(random, objects) | random_values(random, FUNCTIONS, objects, extras)
    return Scene(objects, frozenset(state), random_goal(random, objects, extras), extras)


def vary_scene(random, sample):
    """Another problem. It may break mutexes, change static facts, or have other objects."""
    objects = dict(sample.objects)
    if random.random() < 0.15:
        del objects[random.choice(list(OBJECTS))]
    elif random.random() < 0.03:
        objects["p9"] = "place"
    state = sample.state.intersection(all_atoms(STATIC, objects)) | tidy_state(random, objects)
    for predicates, chance in ((CHANGING, 0.4), (STATIC, 0.2)):
        if random.random() < chance:
            state ^= set(random.choices(all_atoms(predicates, objects), k=random.randint(1, 3)))
    if "numbers" in sample.extras:
        values = {t: v for t, v in values_in(sample.state).items() if objects.keys() >= set(t[1:])}
        for name, chance in (("fuel", 0.8), ("stock", 0.3), ("weight", 0.2)):
            if random.random() < chance:
                values = {term: each for term, each in values.items() if term[0] != name}
                values |= values_in(random_values(random, [name], objects, sample.extras))
        state |= {("=", *each) for each in values.items()}
    goal = random_goal(random, objects, sample.extras)
    return replace(sample, objects=objects, state=state, goal=goal)


def random_setting(random, extras=()):
    """A domain, its samples, and the predicates and functions to name as sensed."""
    samples = [random_scene(random, extras)]
    if random.random() < 0.3:
        other = vary_scene(random, samples[0])
        samples += [other] * (other.objects == samples[0].objects)
    if "objects" in extras:
        others = (vary_scene(random, samples[0]) for _ in range(3))
        samples += [other for other in others if other.objects != samples[0].objects]
    names = [*PREDICATES, *(FUNCTIONS if "numbers" in extras else ())]
    sensed = [name for name in names if random.random() < 0.15]
    return random_domain(random, extras), samples, sensed
