"""The guarantee on cases that the planner learns, with coverage worked out from their text."""

import inspect
import json
import re
from fractions import Fraction
from functools import cache, partial
from itertools import combinations, permutations

import pytest
from typer.testing import CliRunner

from caseplan import Planner
from caseplan.learn import episodes, goals, jobs, probes, retention
from caseplan.memory import admission, injury
from caseplan.model.events import LOOKED_UP, STARTED
from caseplan_host import packs
from caseplan_host.cli import app
from caseplan_host.packs.named import Tables
from caseplan_host.packs.records import POLICIES, TALLIES, Settings, records, tallies
from caseplan_host.running.inspection import describe_case
from tests.core.memory.stores import BrokenGuarantee, check_store, probes_of
from tests.core.planning.worlds import ROOMS, TOWERS, build, per_goal, problems
from tests.host.task_semantics import successors

SUBJECTS = {
    "lifted": (TOWERS, 640, 40, 80),
    "ground": (TOWERS, 480, 24, 48),
    "whole": (ROOMS, 400, 24, 48),
    "both": (TOWERS, 640, 40, 80),
}
"""For each kind of case: a world, and Mb, Cmin and Cmax that make it forget."""


def atoms(texts):
    return tuple(tuple(re.findall(r"[^\s()]+", text)) for text in texts)


def bindings(pattern, facts, bound):
    for fact in facts:
        if len(fact) == len(pattern):
            new = dict(bound)
            pairs = zip(pattern, fact, strict=True)
            if all((new.setdefault(a, b) if a[0] == "?" else a) == b for a, b in pairs):
                yield new


def satisfiable(patterns, facts, bound):
    return not patterns or any(
        satisfiable(patterns[1:], facts, new) for new in bindings(patterns[0], facts, bound)
    )


@cache
def retrievable(wi, wf, state, goal):
    """N(x) of a case for a goal, as the manual defines it."""
    return any(satisfiable(wi, state, bound) for bound in bindings(wf[0], goal, {}))


@cache
def renamings(names, *sets):
    """The sets of atoms, under each order of the interchangeable `names`."""
    orders = (dict(zip(names, order, strict=True)) for order in permutations(names))
    return [
        tuple(type(each)(tuple(new.get(w, w) for w in atom) for atom in each) for each in sets)
        for new in orders
    ]


class Audit:
    """Watches each step of each admission that a learning planner makes."""

    def __init__(self, patch, folder, kind, policy="injury", limits=(), decline=False):
        self.world, *usual = SUBJECTS[kind]
        settings = Settings(*limits or usual, probes=32, policy=policy, decline=decline)
        sensed = ["shut"] if self.world is ROOMS else []
        made = "lifted" if kind == "both" else kind
        self.path = build(folder / "p.cpk", self.world, made, sensed, settings)
        self.planner = Planner(self.path, learn=True)
        if kind in ("lifted", "ground"):
            per_goal(self.planner)
        self.store, self.learner = self.planner.parts.store, self.planner.parts.cycle.learner
        self.sample = self.learner.probes
        self.names = ("red", "blue") if self.world is ROOMS else tuple("abcdef")
        self.stated = Fraction(self.inspect()["guarantee"]) - Fraction(1, 10**12)
        self.probes, self.jobs = {}, {}  # those for goals, and those for whole jobs
        self.made_for = {}  # the problem of each job
        self.admissions = []  # the cases before and after
        self.task = packs.load(self.path).task
        for module in (goals, jobs):
            patch.setattr(module, "add_probe", self.add)
        for module in (retention, jobs):
            patch.setattr(module, "offer", self.offer)
            patch.setattr(module, "admit", self.step)

    def inspect(self):
        arguments = ["inspect", str(self.path), "--json"]
        return json.loads(CliRunner().invoke(app, arguments, catch_exceptions=False).stdout)

    def run(self, count, seed=0, effort=1):
        for problem in problems(self.world, count, seed):
            self.planner.plan(*problem, effort=effort)
        return dict(zip(TALLIES, tallies(self.store), strict=True))

    def facts(self, numbers):
        w, spelled = self.planner.parts.w, []
        for fact in numbers:
            terms = w.terms[w.terms[fact] : w.terms[fact + 1]]
            words = tuple(self.planner.parts.names.words[term] for term in terms)
            spelled.append(("not", *words) if fact >= w.sizes.positives else words)
        return frozenset(spelled)

    def members(self, bits):
        every = range(self.planner.parts.w.facts)
        return self.facts(f for f in every if bits[f >> 4] >> (f & 15) & 1)

    def add(self, sample, state, fact, searched):
        probes.add_probe(sample, state, fact, searched)
        self.probes.pop(sample.newest, self.jobs.pop(sample.newest, None))
        if fact >= 0:
            self.probes[sample.newest] = self.members(state), self.facts([fact])
        else:
            self.jobs[sample.newest] = self.members(state), self.members(self.planner.parts.w.goal)

    def answers(self, steps, problem):
        """Whether the steps solve the problem as they stand."""
        state = {fact for fact in problem[0] if fact[0] != "not"}
        for step in steps:
            state = successors(self.task, state)[step]
        return problem[1] <= state

    def covered(self, cases):
        """The probes that `cases` cover, which must be what their bits say."""
        whole = set()
        for record in cases:
            text = describe_case(Tables(self.planner), record)
            wi, wf = atoms(text["wi"]), atoms(text["wf"])
            if not record.job:
                own = {n for n, probe in self.probes.items() if retrievable(wi, wf, *probe)}
            elif "pln" in text["steps"]:
                own = set()
            else:
                same = renamings(self.names, *self.made_for[record.key])
                own = {n for n, probe in self.jobs.items() if probe in same}
                assert self.answers(atoms(text["steps"]), self.made_for[record.key])
            assert own == probes_of([record]), text
            whole |= own
        return whole

    def offer(self, keeper):
        admission.offer(keeper)
        self.before = records(self.store)
        self.had = self.covered(self.before)

    def step(self, keeper):
        outcome = admission.admit(keeper)
        check_store(self.store)
        if outcome:
            after = records(self.store)
            key = bytes(keeper.draft[self.store.key_at :][:4])
            if outcome == admission.ADMITTED:
                w = self.planner.parts.w
                self.made_for[key] = self.members(w.initial), self.members(w.goal)
            had, has = self.had, self.covered(after)
            if len(has & had) < self.stated * len(had):
                raise BrokenGuarantee(f"kept {len(has & had)} of {len(had)}")
            self.admissions.append((self.before, after))
        return outcome


@pytest.fixture
def audit_of(monkeypatch, tmp_path):
    return partial(Audit, monkeypatch, tmp_path)


def abstract_all(audit):
    store, keeper = audit.store, audit.learner.keeper
    admission.keep_all(keeper)
    at = 0
    while at < store.end:
        while store.data[at + 3] & 15:
            admission._abstract_stored(keeper, at)
        at += store.data[at] | store.data[at + 1] << 8


@pytest.mark.parametrize("policy", POLICIES)
@pytest.mark.parametrize("kind", SUBJECTS)
def test_every_admission_keeps_what_inspect_states(audit_of, kind, policy):
    audit = audit_of(kind, policy)
    assert audit.run(120 if kind == "whole" else 30, seed=len(policy))["deleted"] > 30
    assert any(probes_of(before) - probes_of(after) for before, after in audit.admissions)

    # The pack's own bound, worked by hand, and the probes that it is a share of.
    audit.planner.save()
    _, budget, min_case, max_case = SUBJECTS[kind]
    slots, r = budget // max_case, -(-max_case // min_case)
    bounds = {"injury": (slots - 1) / (slots - 1 + r), "per-byte": 1 - 2 * max_case / budget}
    stated = audit.inspect()
    assert stated["policy"] == policy
    assert stated["guarantee"] == pytest.approx(bounds[policy], abs=1e-12)
    assert bounds["injury"] != bounds["per-byte"]
    assert stated["probes_held"] == len(audit.probes) + len(audit.jobs) == 32
    assert stated["probes_covered"] == len(audit.covered(records(audit.store)))
    assert f"{stated['probes_covered']} of 32 are" in stated["meaning"]
    assert f"at least {int(bounds[policy] * 1000 + 1e-9) / 10:g}% of" in stated["meaning"]


@pytest.mark.parametrize("policy", POLICIES)
def test_real_deletions_against_the_best_possible(audit_of, policy):
    audit = audit_of("whole", policy)
    audit.run(120)
    compared = 0
    for before, after in audit.admissions:
        old = {record.key for record in before}
        newcomer = [record for record in after if record.key not in old]
        stayed = {record.key: record for record in after}
        gone = len(old - stayed.keys())
        if not gone:
            continue
        forms = [stayed.get(record.key, record) for record in before]
        best = max(
            len(probes_of([*kept, *newcomer]))
            for lost in (1, 2)
            for kept in combinations(forms, len(forms) - lost)
            if sum(max(r.size(32), audit.store.min_case) for r in (*kept, *newcomer)) <= 400
        )
        assert audit.stated * best <= len(probes_of(after)) <= best
        compared += 1
    assert compared > 30


@pytest.mark.parametrize("kind", ["lifted", "ground"])
def test_abstraction_and_refinement_leave_the_coverage_unchanged(audit_of, monkeypatch, kind):
    audit = audit_of(kind, limits=(8192, 24, 200))
    audit.run(8, effort=0)
    store = audit.store
    monkeypatch.setattr(goals, "add_probe", lambda *probe: None)

    def retrieved():
        """Each case's probes, by the real retriever and not by its bits."""
        found, at = {}, 0
        for record in records(store):
            found[record.key] = {
                n for n in audit.probes if probes.accepted(audit.sample, store.data, at, n)
            }
            assert found[record.key] == audit.covered([record])
            at += record.size(store.probes)
        return found

    detailed, used = retrieved(), store.used
    abstract_all(audit)
    assert store.used < used and any(detailed.values())
    assert retrieved() == detailed

    abstract = {record.key: record.abstracted for record in records(store)}
    assert not audit.run(8, effort=0)["deleted"]
    assert any(record.abstracted < abstract.get(record.key, 0) for record in records(store))
    assert {key: probes for key, probes in retrieved().items() if key in detailed} == detailed


def test_a_wrong_policy_breaks_the_guarantee(audit_of, monkeypatch):
    right = "order = injury * least_charge - v.injury * charge"
    wrong = "order = v.injury * charge - injury * least_charge if chosen >= 0 else -1"
    mutant = {}
    exec(inspect.getsource(injury).replace(right, wrong), mutant)
    monkeypatch.setattr(admission, "choose_victim", mutant["choose_victim"])
    with pytest.raises(BrokenGuarantee):
        audit_of("lifted").run(30)


@pytest.mark.parametrize("kind", SUBJECTS)
def test_with_declining_no_admission_lowers_the_coverage(audit_of, kind):
    audit = audit_of(kind, decline=True)
    counts = audit.run(120 if kind == "whole" else 20)
    assert counts["declined"] and counts["deleted"]
    assert all(len(probes_of(new)) >= len(probes_of(old)) for old, new in audit.admissions)


def test_a_full_store_that_declines_still_learns_a_task_that_recurs(tmp_path):
    settings = Settings(1024, 40, 120)
    path = build(tmp_path / "p.cpk", TOWERS, "whole", settings=settings)
    planner = Planner(path, learn=True)
    for problem in problems(TOWERS, 20) * 3:
        planner.plan(*problem)
    assert settings.decline and tallies(planner.parts.store)[TALLIES.index("declined")]
    for problem in problems(TOWERS, 5, seed=1):
        assert any(planner.plan(*problem).expansions == 0 for _ in range(12))


def test_searches_share_a_few_probes_and_other_lookups_take_turns(audit_of):
    audit = audit_of("lifted")
    sample, w = audit.sample, audit.planner.parts.w
    assert all(probes.wants_probe(sample) for _ in range(10))
    audit.run(8, effort=0)
    assert len(audit.probes) == 32
    assert sum(probes.wants_probe(sample) for _ in range(65536)) == 65536 // 32
    for searched, places in ((True, audit.store.count // 8 + 1), (False, 32)):
        taken = set()
        for _ in range(32):
            probes.add_probe(sample, w.state, 0, searched)
            taken.add(sample.newest)
        assert taken == set(range(places))


def test_a_lookup_becomes_a_probe_if_the_sample_lacks_its_case(audit_of, monkeypatch):
    audit = audit_of("lifted", decline=True)
    audit.run(20)
    monkeypatch.setattr(episodes, "wants_probe", lambda sample: False)
    heard = audit.learner.goals.episodes
    for covered in (True, False):
        for probe in range(audit.store.probes):
            admission.set_cover(audit.learner.keeper, 0, probe, covered)
        for event in (STARTED, LOOKED_UP, LOOKED_UP):
            episodes.hear(heard, event, 0, 0)
        assert bool(heard.noted) != covered


@pytest.mark.parametrize("kind", ["lifted", "ground"])
def test_an_abstract_case_that_search_finds_again_gets_its_detail_back(audit_of, kind):
    audit = audit_of(kind, limits=(16384, 24, 200))
    # Retrieval is shown an empty store, so both runs make the same searches.
    cases, empty = audit.planner.parts.cases, Planner(audit.path).parts.cases
    empty.w = cases.w
    retrieve = cases.retrieve
    cases.retrieve = lambda _, *wanted: retrieve(empty, *wanted)
    cases.record = -1
    audit.run(8, effort=0)
    detailed = records(audit.store)
    abstract_all(audit)
    assert any(record.abstracted for record in records(audit.store))
    audit.run(8, effort=0)
    assert [r.body for r in records(audit.store)] == [r.body for r in detailed]
