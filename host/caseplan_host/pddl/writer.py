"""Writing problems and timed plans, for other planners and validators."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from fractions import Fraction
from itertools import accumulate, product, zip_longest

from caseplan_host.pddl import flags
from caseplan_host.pddl.syntax import bracketed
from caseplan_host.pddl.universe import Universe
from caseplan_host.task import Atom, Bound, Literal, Problem, Task

GAP = Fraction(1, 100)
"""Between one step's end and the next one's start. Validators take closer events as one."""
_PLACES = 9
"""Of a number that no decimal gives exactly."""


def write_problem(task: Task, problem: Problem) -> str:
    """The problem with the task's objects, constant facts, constant numbers and metric."""
    vocabulary, state = task.vocabulary, set(problem.state)
    declared = {n: kind for n, kind in task.declared.items() if flags.absent(n) not in state}
    by_type: dict[str, list[str]] = defaultdict(list)
    for name, kind in declared.items():
        if name not in vocabulary.constants or name in vocabulary.borrowed:
            by_type[kind].append(name)
    untyped = by_type.pop("object", [])
    objects = [f"{' '.join(names)} - {kind}" for kind, names in sorted(by_type.items())]
    objects += [" ".join(untyped)] * bool(untyped)

    def shown(atom: Atom) -> bool:
        hidden = flags.is_flag(atom) or flags.undefined(atom) in state
        return not hidden and declared.keys() >= set(atom[1:])

    values = {term: price.value for term, price in task.prices.items()} | dict(problem.values)
    universe = Universe(vocabulary, declared)
    for name in sorted(task.ignored):
        places = (universe[kind] for kind in vocabulary.functions[name])
        values |= dict.fromkeys(product([name], *places), 0)
    facts = (*problem.state, *sorted(task.constant_facts))
    init = [bracketed(fact) for fact in facts if shown(fact)]
    init += [
        f"(= {bracketed(term)} {write_number(value)})"
        for term, value in values.items()
        if value is not None and shown(term)
    ]

    for time, atom, true in problem.events:
        init.append(
            f"(at {write_number(time)} {bracketed(atom if true else ('not', bracketed(atom)))})"
        )

    alternatives = problem.goals or ([problem.impossible] if problem.impossible else [])
    goal = write_alternatives(alternatives, problem.bounds, task.shorthands)
    weights = list(task.metric)
    if problem.wishes:
        wishes = [f"(preference w{n} {_conjunction(w)})" for n, w in enumerate(problem.wishes)]
        goal = bracketed(["and", goal, *wishes])
        weights += [(("is-violated", f"w{n}"), len(wishes) - n) for n in range(len(wishes))]
    metric = f"\n  (:metric minimize {write_sum(weights)})" if weights else ""
    return (
        f"(define (problem {problem.name})\n  (:domain {vocabulary.domain})\n"
        f"{_section(':objects', objects)}{_section(':init', init)}  (:goal {goal}){metric})\n"
    )


def in_turn(durations: Iterable[Fraction | None], gap: Fraction = GAP) -> list[Fraction]:
    """The starts of steps that run one after another."""
    lengths = (Fraction(write_number(each or 0)) + gap for each in durations)
    return list(accumulate(lengths, initial=Fraction(0)))[:-1]


def write_timed_plan(
    steps: Iterable[Atom], starts: Iterable[Fraction], durations: Iterable[Fraction | None]
) -> str:
    """One line for each step. An instantaneous step's duration is None."""
    return "".join(
        f"{write_number(start, 3)}: {bracketed(step)}"
        + ("\n" if duration is None else f" [{write_number(duration, 3)}]\n")
        for step, start, duration in zip(steps, starts, durations, strict=True)
    )


def write_number(number: Fraction | int, least_places: int = 0) -> str:
    """As a decimal, which is exact if any is."""
    enough = range(least_places, least_places + number.denominator.bit_length())
    places = next((n for n in enough if 10**n % number.denominator == 0), _PLACES)
    return f"{Decimal(f'{round(number * 10**places)}e-{places}'):f}"


def write_sum(terms: Iterable[tuple[Atom, Fraction | int]]) -> str:
    parts = [bracketed(t) if w == 1 else f"(* {_exact(w)} {bracketed(t)})" for t, w in terms]
    text = parts.pop()
    while parts:
        text = f"(+ {parts.pop()} {text})"
    return text


def write_alternatives(
    goals: Sequence[Sequence[Literal]],
    bounds: Sequence[Sequence[Bound]],
    shorthands: Mapping[Atom, str] | None = None,
) -> str:
    parts = [_conjunction(*pair, shorthands) for pair in zip_longest(goals, bounds, fillvalue=())]
    return parts[0] if len(parts) == 1 else bracketed(["or", *parts])


def _exact(number: Fraction | int) -> str:
    text = write_number(number)
    return text if Fraction(text) == number else f"(/ {number.numerator} {number.denominator})"


def _section(keyword: str, lines: Sequence[str]) -> str:
    return f"  ({keyword}" + "".join(f"\n    {line}" for line in lines) + ")\n"


def _conjunction(
    literals: Sequence[Literal],
    bounds: Sequence[Bound] = (),
    shorthands: Mapping[Atom, str] | None = None,
) -> str:
    parts = []
    for atom, value in literals:
        # That a fluent has a value goes without saying, beside a comparison of it.
        if text := (shorthands or {}).get(atom) if flags.is_flag(atom) else bracketed(atom):
            parts.append(text if value else f"(not {text})")
    parts += [f"({each.relation} {write_sum(each.terms)} {_exact(each.value)})" for each in bounds]
    return bracketed(["and", *parts])
