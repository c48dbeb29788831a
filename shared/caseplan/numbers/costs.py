"""Costs that depend on numbers in the state. Only a pack that has some loads this."""

from caseplan.compat import const
from caseplan.frame import Words, kernel
from caseplan.model.actions import action_of, price_plain, run
from caseplan.model.costs import NEGATIVE, add_times, combine, cost_of, plus
from caseplan.model.states import copy
from caseplan.numbers.state import Numbers, divisor_of, evaluate, value_of

# A row of `rates` is a constant, and then each fluent with its rate. Those are costs in two words.
TERM = const(3)  # words


def heed_prices(n: Numbers) -> None:
    """Make `w.costs` those of each problem's initial state, and `cost` follow any change."""
    w = n.w
    w.quoter = _quote
    if w.varies:
        w.pricer = _price_in_turn
        w.payer = n
    if w.wide:
        n.reprice = _reprice


@kernel
def _quote(n: Numbers, state: Words, action: int) -> int:
    w = n.w
    at = n.prices[action]
    if not at:
        return cost_of(w, action)
    if not w.wide:  # format 2 has a sum for it
        gain = evaluate(n, state, at) // divisor_of(n, at)
        return 0 if gain < 0 else gain if gain < 0xFFFF else 0xFFFF
    rates = n.rates
    end = rates[at]
    at = rates[at - 1]
    gain = loss = 0
    value = 1
    while True:
        rate = rates[at] | (rates[at + 1] & ~NEGATIVE) << 16
        size = value if value > 0 else 0 - value
        if (value < 0) == (rates[at + 1] >= NEGATIVE):
            gain = add_times(w, gain, rate, size)
        else:
            loss = add_times(w, loss, rate, size)
        at += TERM
        if at > end:
            return combine(gain, loss, -1) if gain > loss else 0
        value = value_of(n, state, rates[at - 1])


@kernel
def _reprice(n: Numbers) -> int:
    w = n.w
    row = price = 0
    for operator in range(w.operators):
        action = action_of(w, operator)
        if n.prices[action]:
            if n.prices[action] != row:
                row = n.prices[action]
                price = _quote(n, w.initial, action)
            w.costs[2 * operator] = price & 0xFFFF
            w.costs[2 * operator + 1] = price >> 16
    return True


@kernel
def _price_in_turn(n: Numbers, steps: Words, at: int, end: int) -> int:
    # Steps that do not lead on from the initial state cost what they would there.
    w = n.w
    copy(n.scratch, w.initial, w.size)
    total = 0
    if run(w, n.scratch, steps, 0, at) == at:
        while at < end and steps[at] < w.actions:
            price = _quote(n, n.scratch, steps[at])
            if run(w, n.scratch, steps, at, at + 1) == at:
                break
            total = plus(total, price)
            at += 1
    price = price_plain(w, steps, at, end)
    return plus(total, price)
