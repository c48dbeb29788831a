"""Small random PDDL domains, and their meaning, worked out with none of the product's code.

A formula is a nested tuple that prints as PDDL. Its meaning is found by evaluating it on a set of
atoms, with no grounding, folding or normal form in between.
"""

from collections import deque
from dataclasses import dataclass, field, replace
from itertools import product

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


def text(form):
    return form if isinstance(form, str) else f"({' '.join(map(text, form))})"


def typed(variables):
    return tuple(word for name, kind in variables.items() for word in (name, "-", kind))


def of_type(kind, objects):
    return [name for name, its in objects.items() if its in SUBTYPES[kind]]


def all_atoms(predicates, objects):
    return [
        atom
        for name in predicates
        for atom in product([name], *(of_type(kind, objects) for kind in PREDICATES[name]))
    ]


def holds(form, state, objects, binding):
    head, *rest = form
    if head in ("and", "or"):
        values = (holds(part, state, objects, binding) for part in rest)
        return all(values) if head == "and" else any(values)
    if head == "not":
        return not holds(rest[0], state, objects, binding)
    if head == "imply":
        return holds(("or", ("not", rest[0]), rest[1]), state, objects, binding)
    if head in ("forall", "exists"):
        (variable, _, kind), body = rest
        values = (
            holds(body, state, objects, {**binding, variable: name})
            for name in of_type(kind, objects)
        )
        return all(values) if head == "forall" else any(values)
    names = [binding.get(term, term) for term in rest]
    return names[0] == names[1] if head == "=" else (head, *names) in state


def changes(form, state, objects, binding):
    """Each (atom, value) that an effect brings about."""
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
    else:
        atom = rest[0] if head == "not" else form
        yield tuple(binding.get(term, term) for term in atom), head != "not"


@dataclass(frozen=True)
class Operator:
    parameters: dict
    precondition: tuple
    effect: tuple
    cost: int


@dataclass(frozen=True)
class Scene:
    """A problem. Its objects include the constants, and its state the static facts."""

    objects: dict
    state: frozenset
    goal: tuple


@dataclass(frozen=True)
class RandomDomain:
    operators: dict
    priced: bool
    known: dict = field(default_factory=dict)

    def pddl(self):
        predicates = [
            (name, *typed({f"?a{place}": kind for place, kind in enumerate(kinds)}))
            for name, kinds in PREDICATES.items()
        ]
        sections = [
            "(:requirements :adl :typing :action-costs)" if self.priced else "(:requirements :adl)",
            "(:types place thing - object gadget - thing)",
            (":constants", *typed(CONSTANTS)),
            (":predicates", *predicates),
            "(:functions (total-cost) - number)" * self.priced,
        ]
        for name, each in self.operators.items():
            effect = (*each.effect, f"(increase (total-cost) {each.cost})" * self.priced)
            head = (":action", name, ":parameters", typed(each.parameters))
            sections.append((*head, ":precondition", each.precondition, ":effect", effect))
        return "(define (domain random)\n" + "\n".join(map(text, sections)) + ")"

    def problem_pddl(self, scene):
        objects = {name: kind for name, kind in scene.objects.items() if name not in CONSTANTS}
        sections = [
            (":objects", *typed(objects)),
            (":init", *sorted(scene.state), "(= (total-cost) 0)" * self.priced),
            (":goal", scene.goal),
            "(:metric minimize (total-cost))" * self.priced,
        ]
        return "(define (problem scene) (:domain random)\n" + "\n".join(map(text, sections)) + ")"

    def successors(self, state, objects):
        """The state that each applicable action leads to."""
        key = (state, tuple(objects))
        if key in self.known:
            return self.known[key]
        found = self.known[key] = {}
        for name, each in self.operators.items():
            for names in product(*(of_type(kind, objects) for kind in each.parameters.values())):
                binding = dict(zip(each.parameters, names, strict=True))
                if holds(each.precondition, state, objects, binding):
                    made = list(changes(each.effect, state, objects, binding))
                    kept = state - {atom for atom, value in made if not value}
                    found[name, *names] = kept | {atom for atom, value in made if value}
        return found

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
    choices = [name for name in predicates if all(of_type(k, terms) for k in PREDICATES[name])]
    name = random.choice(choices)
    return (name, *(random.choice(of_type(kind, terms)) for kind in PREDICATES[name]))


def random_condition(random, terms, depth):
    kind = random.choice(["and", "or", "not", "imply", "forall", "exists", "=", *"......"])
    if depth == 0 or kind == ".":
        atom = random_atom(random, terms, PREDICATES)
        return ("not", atom) if random.random() < 0.4 else atom
    if kind == "=":
        return ("=", *random.choices(of_type("place", terms), k=2))
    if kind in ("forall", "exists"):
        variable = {f"?q{depth}": random.choice(list(SUBTYPES))}
        return (kind, typed(variable), random_condition(random, terms | variable, depth - 1))
    count = 1 if kind == "not" else 2
    return (kind, *(random_condition(random, terms, depth - 1) for _ in range(count)))


def random_effect(random, terms):
    variable = {"?e": random.choice(list(SUBTYPES))} if random.random() < 0.2 else {}
    effect = random_atom(random, terms | variable, random.choice([CHANGING, ("lit", "flag")]))
    if random.random() < 0.4:
        effect = ("not", effect)
    if random.random() < 0.5:
        effect = ("when", random_condition(random, terms | variable, 1), effect)
    return ("forall", typed(variable), effect) if variable else effect


def random_domain(random):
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
        needs += [random_condition(random, terms, 2) for _ in range(random.choice([0, 0, 1]))]
        effects = [("not", old), new][random.random() < 0.1 :]
        if random.random() < 0.15:
            effects = [("when", random_condition(random, terms, 1), ("and", *effects))]
        effects += [random_effect(random, terms) for _ in range(random.choice([0, 0, 1, 2]))]
        cost = random.randrange(4)
        operators[name] = Operator(parameters, ("and", *needs), ("and", *effects), cost)
    return RandomDomain(operators, priced=random.random() < 0.3)


def random_goal(random, objects):
    literals = [random_atom(random, objects, CHANGING) for _ in range(random.randint(1, 3))]
    parts = [("not", atom) if random.random() < 0.2 else atom for atom in literals]
    if random.random() < 0.25:
        parts.append(random_condition(random, objects, 2))
    return ("and", *parts)


def tidy_state(random, objects):
    """Changing facts in which each thing is in one place."""
    places = of_type("place", objects)
    state = {("here", random.choice(places))}
    state |= {("at", name, random.choice(places)) for name in of_type("thing", objects)}
    return state | {atom for atom in all_atoms(("lit", "flag"), objects) if random.random() < 0.3}


def random_scene(random):
    objects = CONSTANTS | OBJECTS
    static = {atom for atom in all_atoms(STATIC, objects) if random.random() < 0.65}
    state = frozenset(static | tidy_state(random, objects))
    return Scene(objects, state, random_goal(random, objects))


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
    return replace(sample, objects=objects, state=state, goal=random_goal(random, objects))


def random_setting(random):
    """A domain, its samples, and the predicates to name as sensed."""
    samples = [random_scene(random)]
    if random.random() < 0.3:
        other = vary_scene(random, samples[0])
        samples += [other] * (other.objects == samples[0].objects)
    sensed = [name for name in PREDICATES if random.random() < 0.15]
    return random_domain(random), samples, sensed
