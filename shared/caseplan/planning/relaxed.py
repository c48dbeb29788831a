"""The FF heuristic: a plan for the problem without its deletes, and a real plan guessed from it."""

from array import array

from caseplan.compat import const, micropython, ptr8, ptr16, ptr32, words
from caseplan.planning.task import run

TYPE_CHECKING = False
if TYPE_CHECKING:
    from caseplan.planning.task import Task

# A fact's supporter is an operator or one of these.
_GIVEN = const(0xFFFD)
_WANTED = const(0xFFFE)  # in the target, and not reached yet
_UNREACHED = const(0xFFFF)

_FAR = const(0x3FFFFF)  # distances stop here, so that 250 of them add up below 2**30
_LONGEST = const(255)  # of a lookahead, and of the list of helpful actions

# Places in the slate, an array that a kernel reads far faster than attributes.
_HEAD = const(0)  # of the queue
_TAIL = const(1)
_LEFT = const(2)  # facts of the target not reached yet
_FACTS = const(3)
_OPERATORS = const(4)
_ACTIONS = const(5)
_WEIGHTED = const(6)
_SLATE = const(7)


class Relaxed:
    """Evaluates `task.trial`: `begin`, `explore` until it returns true, then `extract`."""

    def __init__(self, task: "Task") -> None:
        self.task = task
        facts = task.facts + 1
        # Preconditions not reached yet.
        unmet = self.unmet = bytearray(task.operators)
        supporter = self.supporter = words(facts)
        queue = self.queue = words(facts)  # the facts in the order reached
        distance = array("i", range(facts if task.costs else 0))
        plan = words(facts)  # last operator first
        helpful = self.helpful = words(min(facts, _LONGEST))  # those of the plan that apply at once
        wanted = words(task.width)
        slate = self.slate = words(_SLATE)
        slate[_FACTS] = task.facts
        slate[_OPERATORS] = task.operators
        slate[_ACTIONS] = task.actions
        slate[_WEIGHTED] = bool(task.weighted)
        self.helpers = self.work = 0

        self.beginning = (task.needs, unmet, task.trial, supporter, queue, distance, slate)
        self.exploring = (
            task, task.users, task.hops, unmet, task.add, supporter, queue, distance, slate,
            task.pre, task.costs,
        )  # fmt: skip
        self.extracting = (task, task.pre, unmet, supporter, queue, plan, helpful, wanted, slate)
        self.looking = (
            task, task.pre, task.add, task.delete, task.trial, plan, queue, slate,
            wanted, words(task.width), words(task.width),
        )  # fmt: skip

    @micropython.viper
    def begin(self, target: ptr16, negatives: int) -> object:
        """Start exploring towards `target`; to the very end if there are `negatives`."""
        needs_, unmet_, state_, supporter_, queue_, distance_, slate_ = self.beginning
        needs = ptr8(needs_)
        unmet = ptr8(unmet_)
        state = ptr16(state_)
        supporter = ptr16(supporter_)
        queue = ptr16(queue_)
        slate = ptr16(slate_)
        i = slate[_OPERATORS]
        while i:
            i -= 1
            unmet[i] = needs[i]
        facts = slate[_FACTS]
        queue[0] = facts  # stands for "true", which an operator without preconditions needs
        supporter[facts] = _GIVEN
        tail = 1
        left = negatives
        while i < facts:
            bit = 1 << (i & 15)
            if state[i >> 4] & bit:
                supporter[i] = _GIVEN
                queue[tail] = i
                tail += 1
            elif target[i >> 4] & bit:
                supporter[i] = _WANTED
                left += 1
            else:
                supporter[i] = _UNREACHED
            i += 1
        if slate[_WEIGHTED]:
            distance = ptr32(distance_)
            for i in range(tail):
                distance[queue[i]] = 0
        slate[_HEAD] = 0
        slate[_TAIL] = tail
        slate[_LEFT] = left

    @micropython.viper
    def explore(self) -> bool:
        """Reach facts breadth first, or cheapest first if costs differ. True when finished."""
        (
            task, users_, hops_, unmet_, add_, supporter_, queue_, distance_, slate_, pre_, costs_,
        ) = self.exploring  # fmt: skip
        users = ptr16(users_)
        hops = ptr8(hops_)
        unmet = ptr8(unmet_)
        add = ptr16(add_)
        supporter = ptr16(supporter_)
        queue = ptr16(queue_)
        distance = ptr32(distance_)
        slate = ptr16(slate_)
        pre = ptr16(pre_)
        costs = ptr16(costs_)
        weighted = slate[_WEIGHTED]
        head = slate[_HEAD]
        tail = slate[_TAIL]
        left = slate[_LEFT]
        fuel = int(task.fuel)
        work = 0
        total = 0
        while head < tail and left and work < fuel:
            fact = queue[head]
            if weighted and supporter[fact] != _GIVEN:
                for i in range(head + 1, tail):
                    other = queue[i]
                    if distance[other] < distance[fact]:
                        queue[i] = fact
                        fact = other
                queue[head] = fact
                work += tail - head
                # The distance's lowest bit marks a fact of the target, which is settled only now.
                left -= distance[fact] & 1
            head += 1
            i = users[fact]
            stop = users[fact + 1]
            work += 2 * (stop - i) + 2
            operator = 0
            while i < stop:
                count = hops[i]
                operator += count
                i += 1
                if count == 255:
                    continue
                count = unmet[operator] - 1 & 255
                unmet[operator] = count
                if count:
                    continue
                if weighted:
                    # Even, and a little above the cost, so that no action is taken for nothing.
                    total = 8 * costs[operator] + 2
                    for j in range(pre[operator], pre[operator + 1]):
                        total += distance[pre[j]] & (_FAR - 1)
                    if total >= _FAR:
                        total = _FAR - 1
                    work += 20
                j = add[operator]
                end = add[operator + 1]
                while j < end:
                    fact = add[j]
                    j += 1
                    known = supporter[fact]
                    if known >= _WANTED:
                        supporter[fact] = operator
                        queue[tail] = fact
                        tail += 1
                        if weighted:
                            distance[fact] = total | _UNREACHED - known
                        else:
                            left -= _UNREACHED - known
                    elif weighted and total + 1 < distance[fact]:
                        supporter[fact] = operator
                        distance[fact] = total | distance[fact] & 1
        slate[_HEAD] = head
        slate[_TAIL] = tail
        slate[_LEFT] = left
        self.work = int(self.work) + work & 0xFFFFFFF
        task.fuel = fuel - work
        return bool(head == tail or left == 0)

    def reaches(self, fact: int) -> bool:
        """Whether the last exploration reached `fact`."""
        return self.supporter[fact] < _WANTED

    @micropython.viper
    def hardest_need(self, fact: int) -> int:
        """The last to be reached of what a fact's supporter needs, or -1 if all of it holds."""
        pre = ptr16(self.task.pre)
        supporter = ptr16(self.supporter)
        queue = ptr16(self.queue)
        first = pre[supporter[fact]]
        stop = pre[supporter[fact] + 1]
        at = ptr16(self.slate)[_TAIL] - 1
        while supporter[queue[at]] != _GIVEN:
            for i in range(first, stop):
                if pre[i] == queue[at]:
                    return pre[i]
            at -= 1
        return -1

    @micropython.viper
    def deleter(self, fact: int) -> int:
        """The reached operator that deletes `fact` with the fewest unmet preconditions, or -1."""
        task = self.task
        pre = ptr16(task.pre)
        delete = ptr16(task.delete)
        unmet = ptr8(self.unmet)
        supporter = ptr16(self.supporter)
        best = -1
        fewest = 256
        for operator in range(int(task.operators)):
            for i in range(delete[operator], delete[operator + 1]):
                if delete[i] == fact and unmet[operator] == 0:
                    count = 0
                    for j in range(pre[operator], pre[operator + 1]):
                        if supporter[pre[j]] != _GIVEN:
                            count += 1
                    if count < fewest:
                        fewest = count
                        best = operator
        task.fuel = int(task.fuel) - 2 * int(task.operators)
        return best

    @micropython.viper
    def extract(self, target: ptr16, negatives: int) -> int:
        """Collect the relaxed plan. Return its length, or -1 at a dead end."""
        task, pre_, unmet_, supporter_, queue_, plan_, helpful_, wanted_, slate_ = self.extracting
        slate = ptr16(slate_)
        if slate[_LEFT] > negatives:
            return -1
        pre = ptr16(pre_)
        unmet = ptr8(unmet_)
        supporter = ptr16(supporter_)
        queue = ptr16(queue_)
        plan = ptr16(plan_)
        helpful = ptr16(helpful_)
        wanted = ptr16(wanted_)
        for i in range((slate[_FACTS] >> 4) + 1):
            wanted[i] = target[i]
        count = 0
        helpers = 0
        # Walk the queue backwards, so that a fact is met after all that need it. With negative
        # goals walk it twice: first for an operator to delete each of them.
        tail = slate[_TAIL]
        at = 2 * tail if negatives else tail
        while at:
            at -= 1
            if at >= tail:
                fact = queue[at - tail]
                forbidden = ptr16(task.forbidden)
                if supporter[fact] != _GIVEN or not forbidden[fact >> 4] >> (fact & 15) & 1:
                    continue
                operator = int(self.deleter(fact))
                if operator < 0:
                    return -1
            else:
                fact = queue[at]
                operator = supporter[fact]
                if operator == _GIVEN or not wanted[fact >> 4] >> (fact & 15) & 1:
                    continue
                if unmet[operator]:
                    continue
                unmet[operator] = 1  # it is in the plan
            plan[count] = operator
            count += 1
            ready = helpers < _LONGEST
            for i in range(pre[operator], pre[operator + 1]):
                fact = pre[i]
                if supporter[fact] != _GIVEN:
                    wanted[fact >> 4] = wanted[fact >> 4] | 1 << (fact & 15)
                    ready = False
            if ready:
                if operator >= slate[_ACTIONS]:
                    operator = int(task.action_of(operator))
                helpful[helpers] = operator
                helpers += 1
        self.helpers = helpers
        task.fuel = int(task.fuel) - 2 * slate[_FACTS] - slate[_OPERATORS]
        return count

    @micropython.viper
    def look_ahead(self, count: int, path: object) -> int:
        """Run as much of the relaxed plan on `task.trial` as really applies, into `path`.

        Each round takes the applicable operators that delete nothing that another of them needs,
        or failing that the earliest that another is waiting for. Returns the number of steps.
        """
        (
            task, pre_, add_, delete_, state_, plan_, ready_, slate_,
            needed_, contested_, awaited_,
        ) = self.looking  # fmt: skip
        pre = ptr16(pre_)
        add = ptr16(add_)
        delete = ptr16(delete_)
        state = ptr16(state_)
        plan = ptr16(plan_)
        ready = ptr16(ready_)
        slate = ptr16(slate_)
        needed = ptr16(needed_)
        contested = ptr16(contested_)
        awaited = ptr16(awaited_)
        steps = ptr16(path)
        actions = slate[_ACTIONS]
        length = 0
        work = 0
        while length + count <= _LONGEST and work < 8000:
            for i in range((slate[_FACTS] >> 4) + 1):
                needed[i] = 0
                contested[i] = 0
                awaited[i] = 0
            found = 0
            at = count
            while at:
                at -= 1
                operator = plan[at]
                if operator == _GIVEN:
                    continue
                i = pre[operator]
                stop = pre[operator + 1]
                while i < stop and state[pre[i] >> 4] >> (pre[i] & 15) & 1:
                    i += 1
                if i < stop:
                    awaited[pre[i] >> 4] |= 1 << (pre[i] & 15)
                    continue
                ready[found] = at
                found += 1
                for i in range(pre[operator], stop):
                    word = pre[i] >> 4
                    bit = 1 << (pre[i] & 15)
                    contested[word] = contested[word] | needed[word] & bit
                    needed[word] = needed[word] | bit
            if not found:
                break
            work += 3 * count + 20 * found
            before = length
            resort = ready[0]
            k = found
            while k:
                k -= 1
                for i in range(add[plan[ready[k]]], add[plan[ready[k]] + 1]):
                    if awaited[add[i] >> 4] >> (add[i] & 15) & 1:
                        resort = ready[k]
            for k in range(found + 1):
                at = ready[k] if k < found else resort
                operator = plan[at]
                if k < found:
                    i = delete[operator]
                    stop = delete[operator + 1]
                    while i < stop and not contested[delete[i] >> 4] >> (delete[i] & 15) & 1:
                        i += 1
                    if i < stop:
                        continue
                elif length > before or operator == _GIVEN:
                    break
                plan[at] = _GIVEN
                steps[length] = operator if operator < actions else int(task.action_of(operator))
                length = int(run(task, state_, path, length, length + 1))
        task.fuel = int(task.fuel) - work
        return length
