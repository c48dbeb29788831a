"""The order in which to pursue a set of facts."""

from caseplan.compat import micropython, ptr8, ptr16, words

TYPE_CHECKING = False
if TYPE_CHECKING:
    from caseplan.planning.task import Task


class Agenda:
    """A fact goes before those that are false whenever it has just been added.

    Among the facts that are free to go next, the one of lowest causal rank does.
    """

    def __init__(self, task: "Task") -> None:
        self.task = task
        self.facts = words(task.facts)
        self.tries = bytearray(task.facts)  # by fact; while ordering, the facts that precede it
        self.guard = words(task.width)  # what the fact being pursued should leave alone
        self.count = 0
        self.scanning = (task.state, self.guard, self.facts, task.width)

    @micropython.viper
    def order(self, wanted: ptr16) -> object:
        """Put the facts of `wanted` in order, each with no tries yet."""
        task = self.task
        facts = ptr16(self.facts)
        waits = ptr8(self.tries)
        ranks = ptr16(task.ranks)
        after = ptr16(task.after)
        count = 0
        for word in range(int(task.width)):
            bits = wanted[word]
            fact = word << 4
            while bits:
                if bits & 1:
                    waits[fact] = 0
                    at = count
                    while at and ranks[facts[at - 1]] > ranks[fact] | 1:
                        facts[at] = facts[at - 1]
                        at -= 1
                    facts[at] = fact
                    count += 1
                bits >>= 1
                fact += 1
        for at in range(count):
            for i in range(after[2 * facts[at]], after[2 * facts[at] + 1]):
                waits[after[i]] = waits[after[i]] + 1 & 255
        for done in range(count):
            at = done
            while at < count and waits[facts[at]]:
                at += 1
            if at == count:
                at = done  # a cycle
            fact = facts[at]
            while at > done:
                facts[at] = facts[at - 1]
                at -= 1
            facts[done] = fact
            for i in range(after[2 * fact], after[2 * fact + 1]):
                waits[after[i]] = waits[after[i]] - 1 & 255
        for at in range(count):
            waits[facts[at]] = 0
        self.count = count
        task.fuel = int(task.fuel) - count * (count + 40)

    def promote(self, fact: int) -> bool:
        """Put `fact` first, and forget all tries. False if it was first already."""
        facts = self.facts
        if facts[0] == fact:
            return False
        met = False
        for at in range(self.count - 1, 0, -1):
            self.tries[facts[at]] = 0
            met = met or facts[at] == fact
            if met:
                facts[at] = facts[at - 1]
        self.tries[facts[0]] = 0
        facts[0] = fact
        return True

    @micropython.viper
    def first_unmet(self, inherited: ptr16) -> int:
        """The first fact that `task.state` lacks, or -1. Guard is `inherited` and those before."""
        state_, guard_, facts_, width = self.scanning
        state = ptr16(state_)
        guard = ptr16(guard_)
        facts = ptr16(facts_)
        for word in range(int(width)):
            guard[word] = inherited[word] & state[word]
        for at in range(int(self.count)):
            fact = facts[at]
            word = fact >> 4
            bit = 1 << (fact & 15)
            if not state[word] & bit:
                return fact
            guard[word] = guard[word] | bit
        return -1
