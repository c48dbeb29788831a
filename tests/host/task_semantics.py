"""What a compiled task means, in the plainest terms. States are sets of atoms."""


def successors(task, state):
    """The state that each applicable action leads to."""
    true = {number for number, fact in enumerate(task.facts) if fact in state}

    def fires(effect):
        return true.issuperset(effect.true) and true.isdisjoint(effect.false)

    found = {}
    for action in filter(fires, task.actions):
        effects = [action, *filter(fires, action.conditional)]
        after = true.difference(*(each.delete for each in effects))
        after.update(*(each.add for each in effects))
        atoms = frozenset(task.facts[number] for number in after)
        assert found.setdefault(action.name, atoms) == atoms
    return found


def meets(problem, state):
    return any(all((atom in state) == value for atom, value in goal) for goal in problem.goals)


def shortest_plan_length(task, problem):
    """By breadth-first search; None if there is no plan."""
    layer = {frozenset(problem.state)}
    seen = set(layer)
    length = 0
    while layer:
        if any(meets(problem, state) for state in layer):
            return length
        layer = {after for state in layer for after in successors(task, state).values()} - seen
        seen |= layer
        length += 1
    return None
