"""One store learning from one stream, by the board's own policy or by a rival's."""

import json
import subprocess
from collections import defaultdict
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from random import Random

from caseplan import Planner
from caseplan.memory.record import COVER, KEY_LENGTH, USES, field, size_of
from caseplan.memory.store import Store
from caseplan.memory.utility import utility
from caseplan_host.memory.policies import Candidate, Policy, victims
from caseplan_host.toolchain import micropython

_SCRIPT = Path(__file__).with_name("learn.py")


@dataclass(frozen=True)
class Run:
    expansions: list[int]
    """For each problem, or -1 if it was not solved."""
    work: list[int]
    store: Store

    @property
    def from_cases(self) -> float:
        """The percentage of the problems that were solved with no search."""
        return 100 * self.expansions.count(0) / len(self.expansions)


class _Adviser:
    """Answers the script's questions by a policy."""

    def __init__(self, policy: Policy, limits: Store) -> None:
        self.policy = policy
        self.limits = limits
        self.random = Random(0)
        self.clock = count(1)
        # A case that has not been used dates from the first deletion after it came.
        self.last_used: dict[bytes, int] = defaultdict(lambda: next(self.clock))

    def used(self, key: str) -> None:
        self.last_used[bytes.fromhex(key)] = next(self.clock)

    def choose(self, lookups: str, replaced: str, data: str, draft: str) -> list[int]:
        """The offsets of enough victims to make room for the newcomer."""
        stored = self._candidates(bytearray.fromhex(data), int(lookups))
        stored.pop(int(replaced), None)
        cases, offsets = list(stored.values()), list(stored)
        newcomer = self._candidates(bytearray.fromhex(draft), 0)[0]
        excess = sum(case.charge for case in (*cases, newcomer)) - self.limits.budget
        order = self.policy(cases, newcomer.cover, self.random)
        return [offsets[i] for i in victims(cases, order, excess)]

    def _candidates(self, data: bytearray, lookups: int) -> dict[int, Candidate]:
        key_at, min_case = self.limits.key_at, self.limits.min_case
        found = {}
        at = 0
        while at < len(data):
            size = size_of(data, at)
            key = at + key_at
            found[at] = Candidate(
                max(size, min_case),
                int.from_bytes(data[at + COVER : key], "little"),
                field(data, at, USES),
                utility(data, at, lookups),
                self.last_used[bytes(data[key : key + field(data, at, KEY_LENGTH)])],
            )
            at += size
        return found


def learn(pack: Path, stream: Path, rival: Policy | None = None, effort: float = 0) -> Run:
    """Teach `pack`, which is changed in place. For a rival, its store must start empty."""
    adviser = rival and _Adviser(rival, Planner(str(pack)).parts.store)
    arguments = [pack, stream, effort, *["rival"] * bool(rival)]
    command, environment = micropython().invocation(_SCRIPT, arguments, 1 << 22)
    pipe = subprocess.PIPE
    with subprocess.Popen(command, env=environment, stdin=pipe, stdout=pipe, text=True) as process:
        assert process.stdin and process.stdout
        while (line := process.stdout.readline())[:1].isalpha():
            assert adviser
            verb, *words = line.split()
            if verb == "used":
                adviser.used(*words)
            else:
                print(adviser.choose(*words), file=process.stdin, flush=True)
    expansions, work = json.loads(line)
    return Run(expansions, work, Planner(str(pack)).parts.store)
