"""Checking one case against another pack, and rewriting it if its steps still serve there."""

from array import array
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

from caseplan.cases.layout import GOAL_STEPS
from caseplan.cases.write_ground import load_ground_writer
from caseplan.cases.write_lifted import load_lifted_writer
from caseplan.cases.writing import Writer
from caseplan.learn.learner import Learner
from caseplan.memory.record import size_of
from caseplan.model.routines import FOUND
from caseplan.model.states import copy
from caseplan.model.workspace import UNLIMITED
from caseplan_host.carrying.instances import Binding, Index, bind, instances
from caseplan_host.packs.cases import Case, Pattern, Step, with_kinds, write_case
from caseplan_host.packs.named import NOT, Tables, as_words, row
from caseplan_host.packs.records import Record, decode
from caseplan_host.pddl.syntax import bracketed

TOO_LARGE = "too large for the new store"

_BROKEN = "its steps no longer reach its goal"
_MOST_INSTANCES = 40


@dataclass(frozen=True)
class Carried:
    record: Record
    rewritten: bool


@dataclass(frozen=True)
class _Replay:
    origin: set[int]
    actions: list[int]
    goal: set[int]


class Adapter:
    """Carries cases into the pack of `new`, whose planner must be learning."""

    def __init__(self, new: Tables) -> None:
        self.new = new
        learner = new.planner.parts.cycle.learner
        assert isinstance(learner, Learner)
        self.learner = learner

    @cached_property
    def _indexes(self) -> tuple[Index, Index]:
        return Index(self.new.atoms), Index(self.new.actions)

    @cached_property
    def _writer(self) -> Writer:
        planner = self.new.planner
        assert planner.parts.cases
        load = load_lifted_writer if self.new.lifted else load_ground_writer
        writer = load(planner.parts.cases, planner.pack)
        writer.draft = bytearray(writer.longest)
        return writer

    def carry(self, old: Tables, case: Case) -> Carried | str:
        """The case as records of the new pack, or why it has none."""
        new = self.new
        if new.jobs_only and not case.record.job:
            return "for single goals, and the new pack holds whole plans"
        if case.record.job or not old.lifted:
            case = replace(case, steps=tuple(map(self._unless_lost_move, case.steps)))
        if case.record.job:
            return self._gone(case) or self._carry_job(old, case)
        if gone := self._gone(case):
            return gone
        atoms, actions = self._indexes
        # What the new domain no longer mentions, it no longer needs.
        wi = [atom for atom in case.wi if next(instances([(atoms, atom)]), None) is not None]
        wanted = [(atoms, atom) for atom in (*case.wf, *wi)]
        wanted += [(actions, action) for action in case.actions]
        cause = "no place on the new map fits"
        for binding in islice(instances(wanted), _MOST_INSTANCES):
            carried = self._carry_instance(old, case, wi, binding)
            if isinstance(carried, Carried):
                return carried
            cause = carried
        return cause

    @cached_property
    def _route_schemas(self) -> set[str]:
        return {name[0] for at, name in enumerate(self.new.actions) if self.new.is_route(at)}

    def _unless_lost_move(self, step: Step | None) -> Step | None:
        # A way that has left the map does no harm, if the new pack finds its own routes.
        moves = step and step.pattern[0] in self._route_schemas
        return None if step and moves and step.pattern not in self.new.action_numbers else step

    def _carry_job(self, old: Tables, case: Case) -> Carried | str:
        new, facts = self.new, self.new.w.facts
        tables = [(t.atoms[: t.w.facts], t.actions, t.symmetry, t.routed) for t in (old, new)]
        choices = [new.action_numbers[bind(action, {})] for action in case.actions]
        wi = tuple(atom for atom in case.wi if new.atom_numbers.get(bind(atom, {}), facts) < facts)
        if not (old.routed or new.routed or None in case.steps):
            replay = self._replay(self._facts(wi, {}), choices, self._facts(case.wf, {}))
            if replay is None:
                return _BROKEN
        if tables[0] == tables[1]:
            return Carried(replace(case.record, cover=0), False)
        # Its signature is of the old numbering, so it will be found as a job near the problem is.
        record = write_case(new, replace(case, wi=wi))
        return Carried(record, False) if record else TOO_LARGE

    def _gone(self, case: Case) -> str:
        new, (atoms, actions) = self.new, self._indexes
        for pattern in (*case.actions, *case.wf):
            for name in pattern[1:]:
                if isinstance(name, str) and name not in new.objects:
                    return f"the object {name} is gone"
        for action in case.actions:
            if action[0] not in new.schemas:
                return f"the action {action[0]} is gone"
            if not actions.candidates((action[0], *range(len(action) - 1)), {}):
                return f"the action {action[0]} has other parameters"
            if not case.masks and action not in new.action_numbers:
                return f"{bracketed(map(str, action))} is no longer possible"
        for goal in case.wf:
            if not atoms.candidates(goal, {}):
                return f"{str(goal[0]).removeprefix(NOT)} can no longer be a goal"
        return ""

    def _carry_instance(
        self, old: Tables, case: Case, wi: Sequence[Pattern], binding: Binding
    ) -> Carried | str:
        new = self.new
        origin, goal = (self._facts(part, binding) for part in (wi, case.wf))
        choices = [new.action_numbers[bind(action, binding)] for action in case.actions]
        main = [each for each in choices if not new.is_route(each[0])]
        if not main:
            return "only a route, which the new pack finds without cases"
        unchanged = old.lifted == new.lifted and len(wi) == len(case.wi) and main == choices
        replay = self._replay(origin, main, goal)
        if None in case.steps and not (new.routed and replay and not old.routed):
            # Search fills the gaps, so only the last step can be held to anything.
            ends = case.steps[-1] is None or self._may_add(choices[-1], goal)
            if not (unchanged and ends):
                return "abstract, and no longer right"
            return self._as_it_is(old, case, ())
        if replay is None:
            return _BROKEN
        if unchanged and replay.origin == origin and None not in case.steps:
            return self._as_it_is(old, case, replay.actions)
        return self._rewritten(case, replay)

    def _facts(self, patterns: Iterable[Pattern], binding: Binding) -> set[int]:
        numbers = (self.new.atom_numbers[bind(atom, binding)] for atom in patterns)
        return {number for number in numbers if number < self.new.w.facts}

    def _rules(self, action: int) -> range:
        rules = self.new.w.rules
        return range(rules[action], rules[action + 1]) if rules else range(0)

    def _may_add(self, actions: Iterable[int], goal: set[int]) -> bool:
        operators = (each for action in actions for each in (action, *self._rules(action)))
        return any(goal.issubset(row(self.new.w.add, each)) for each in operators)

    def _replay(self, wi: set[int], choices: list[list[int]], goal: set[int]) -> _Replay | None:
        # Run the steps from Wi, with whatever more they need. Numbers are left to retrieval.
        new, w = self.new, self.new.w
        tests = set(range(new.first_test, w.facts))
        origin = set(wi)
        while True:
            state, actions, lacking = set(origin), [], set()
            for choice in choices:
                lacks = [set(row(w.pre, action)) - tests - state for action in choice]
                lacking = min(lacks, key=len)
                if lacking:
                    break
                actions.append(choice[lacks.index(lacking)])
                state = self._after(state, actions[-1], tests)
            if not lacking:
                sound = goal <= state | tests and self._possible(origin)
                return _Replay(origin, actions, goal) if sound else None
            if not lacking.isdisjoint(origin):
                return None
            origin |= lacking

    def _after(self, state: set[int], action: int, tests: set[int]) -> set[int]:
        w = self.new.w
        after = state.difference(row(w.delete, action)).union(row(w.add, action))
        for rule in self._rules(action):
            if not (lacking := set(row(w.pre, rule)) - state):
                after.difference_update(row(w.delete, rule))
            if lacking <= tests:
                after.update(row(w.add, rule))
        return after - tests

    def _possible(self, state: set[int]) -> bool:
        groups = [group for fact in state - self.new.routed for group in self.new.groups[fact]]
        return len(groups) == len(set(groups))

    def _as_it_is(self, old: Tables, case: Case, actions: Sequence[int]) -> Carried | str:
        new = self.new
        if new.lifted and old.kinds != new.kinds:
            case = with_kinds(new, case)
        record = write_case(new, case, actions)
        return Carried(record, False) if record else TOO_LARGE

    def _rewritten(self, case: Case, replay: _Replay) -> Carried | str:
        # The pack's own writer works out Wi, the variables and the levels.
        w, writer = self.new.w, self._writer
        if not self._may_add(replay.actions[-1:], replay.goal):
            return _BROKEN
        if len(replay.actions) > min(w.most_steps, GOAL_STEPS):
            return TOO_LARGE
        copy(writer.origin, as_words(replay.origin, w.size), w.size)
        copy(writer.aim, as_words(replay.goal, w.width), w.width)
        writer.fact, writer.first = min(replay.goal), 0
        w.length = len(replay.actions)
        copy(w.plan, array("H", replay.actions), w.length)
        w.fuel = UNLIMITED
        if next(filter(None, writer.running)) != FOUND:
            return TOO_LARGE
        (record,) = decode(
            writer.draft[: size_of(writer.draft, 0)], self.learner.keeper.store.probes
        )
        old = case.record
        return Carried(replace(record, uses=old.uses, saving=old.saving, cover=0), True)
