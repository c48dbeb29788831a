"""Retrieval of whole-plan cases: the nearest neighbour, on Wi and Wf alone."""

from caseplan.compat import const, micropython, ptr8, ptr16, words
from caseplan.planning.tables import PLAN_STEPS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from caseplan.memory.store import Store
    from caseplan.planning.task import Task

_KEY_LENGTH = const(8)
_GAP_BYTE = const(0xFF)
_GAP = const(0xFFFF)


class Nearest:
    """The distance to a case is the facts of Wi that are false, plus the unmet goals not in Wf.

    A case is retrievable if that is at most `reach`.
    """

    def __init__(self, task: "Task", store: "Store", reach: int) -> None:
        self.task = task
        self.store = store
        self.reach = reach
        self.script = words(PLAN_STEPS + 2)  # a gap, the case's steps, and a gap
        self.length = self.record = self.next = self.best = 0

    def start(self) -> None:
        """Look for a case for the problem's goal from its initial state."""
        self.next = self.length = 0
        self.best = self.reach + 1

    @micropython.viper
    def step(self) -> bool:
        """Scan until the fuel is spent. True when the nearest case, if any, is in `script`."""
        task = self.task
        store = self.store
        data = ptr8(store.data)
        record = int(self.next)
        state = ptr16(task.initial)
        key_at = int(store.key_at)
        end = int(store.end)
        best = int(self.best)
        fuel = int(task.fuel)
        while record < end and best and fuel > 0:
            # Most cases are ruled out by the first few facts of Wi, which is quicker done here.
            at = record + key_at
            stop = at + (data[record + 9] << 8 | data[record + _KEY_LENGTH])
            at += 1 + 2 * data[at]
            found = 0
            while at < stop and found < best:
                fact = (data[at] & 127) << 8 | data[at + 1]
                found += 1 - (state[fact >> 4] >> (fact & 15) & 1)
                at += 2
                fuel -= 3
            if found < best:
                task.fuel = fuel
                found = int(self.distance(store.data, record, task.initial, 0, task.goal, 0))
                fuel = int(task.fuel)
            if found < best:
                best = found
                self.record = record
            record += data[record] | data[record + 1] << 8
            fuel -= 5
        task.fuel = fuel
        self.best = best
        self.next = record
        if record < end and best:
            return False
        if best > int(self.reach):
            return True
        script = ptr16(self.script)
        record = int(self.record)
        at = record + int(store.key_at) + (data[record + 9] << 8 | data[record + _KEY_LENGTH]) + 1
        end = record + (data[record] | data[record + 1] << 8)
        script[0] = _GAP
        count = 1
        while at < end:
            if data[at] == _GAP_BYTE:
                script[count] = _GAP
            else:
                script[count] = (data[at] & 63) << 8 | data[at + 1]
                at += 1
            at += 1
            count += 1
        script[count] = _GAP
        self.length = count + 1
        return True

    @micropython.viper
    def distance(
        self, data: ptr8, record: int, state: ptr16, state_at: int, goal: ptr16, goal_at: int
    ) -> int:
        """The distance to the case at `record`; only the fact, if that is out of reach."""
        task = self.task
        reach = int(self.reach)
        at = record + int(self.store.key_at)
        end = at + (data[record + 9] << 8 | data[record + _KEY_LENGTH])
        wi = at + 1 + 2 * data[at]
        total = 0
        i = wi
        while i < end and total <= reach:
            fact = (data[i] & 127) << 8 | data[i + 1]
            total += 1 - (state[state_at + (fact >> 4)] >> (fact & 15) & 1)
            i += 2
        task.fuel = int(task.fuel) - (40 + i - wi)
        if total > reach:
            return total
        for word in range(int(task.width)):
            bits = goal[goal_at + word] & (state[state_at + word] ^ 0xFFFF)
            while bits:
                bits &= bits - 1
                total += 1
        for i in range(at + 1, wi, 2):
            fact = (data[i] & 127) << 8 | data[i + 1]
            word = fact >> 4
            total -= (goal[goal_at + word] & (state[state_at + word] ^ 0xFFFF)) >> (fact & 15) & 1
        return total
