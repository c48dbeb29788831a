"""Packs, orders for them, and a simulator that shares no code with the core."""

import shutil
from collections import defaultdict
from pathlib import Path
from random import Random
from types import SimpleNamespace

from caseplan_host import packs
from tests.host.task_semantics import successors

INPUTS = Path(__file__).with_name("inputs")
VERSION1 = Path(__file__).parents[1] / "planning/version1"
ROOMS = ("stores", "lab", "office", "workshop")
DOORS = ("stores-door", "lab-west", "lab-east", "office-door", "workshop-door")


def old_pack(name, folder):
    """A copy of a pack that version 0.1 trained."""
    return Path(shutil.copy(VERSION1 / f"{name}.cpk", folder))


def request(pack, path):
    """A problem file's state and goal."""
    problem = packs.load(pack).read_problem(path)
    return packs.spell_state(problem), packs.spell_goal(problem, 0)


def cart_orders(count, seed=0):
    """Orders for one box or two, with the others lying about."""
    draw = Random(seed)
    for _ in range(count):
        boxes = draw.sample(["box1", "box2", "box3", "box4"], draw.randint(2, 4))
        trips = {box: draw.sample(ROOMS, 2) for box in boxes}
        state = ["cart-at dock", f"battery {draw.choice(('full', 'b6', 'b4'))}"]
        state += [f"open {door}" for door in DOORS if draw.random() < 0.9]
        state += [f"at {box} {trips[box][0]}" for box in boxes]
        ordered = boxes[: draw.randint(1, 2)]
        yield state, [*(f"at {box} {trips[box][1]}" for box in ordered), "cart-at dock"]


def arm_orders(pack, count, seed=0):
    """Each begins where the last left off, and asks for what a random walk led to."""
    draw, loaded = Random(seed), packs.load(pack)
    start, sample_goal = loaded.sample()
    wanted = {fact.split()[0] for fact in sample_goal}
    state = atoms(start)
    for _ in range(count):
        before = state
        for _ in range(draw.randint(8, 40)):
            state = draw.choice(sorted(successors(loaded.task, state).items()))[1]
        yield spell(before), spell(atom for atom in state if atom[0] in wanted)


def atoms(facts):
    return frozenset(tuple(fact.split()) for fact in facts)


def spell(state):
    return sorted(" ".join(atom) for atom in state)


class Simulator:
    def __init__(self, pack):
        task = packs.load(pack).task
        self.tasks = defaultdict(lambda: SimpleNamespace(facts=task.facts, fluents=(), actions=[]))
        for action in task.actions:
            self.tasks[action.name].actions.append(action)

    def after(self, state, step):
        """The state that `step` leads to, or None if it does not apply."""
        return successors(self.tasks[step], state).get(step)

    def meets(self, state, goal):
        return all(a[1:] not in state if a[0] == "not" else a in state for a in atoms(goal))

    def flaw(self, facts, goal, steps):
        """What is wrong or wasteful in a plan, or None."""
        states = [atoms(facts)]
        for step in steps:
            states.append(self.after(states[-1], step))
            if states[-1] is None:
                return f"{step} does not apply"
        if not self.meets(states[-1], goal):
            return "it misses the goal"
        if len(set(states)) < len(states):
            return "it visits a state twice"
        for dropped, state in enumerate(states[:-1]):
            for step in steps[dropped + 1 :]:
                following = self.after(state, step)
                state = state if following is None else following
            if self.meets(state, goal):
                return f"step {dropped} can be dropped"
        return None
