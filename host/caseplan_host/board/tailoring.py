"""Choosing the core that suits a pack on a board: which of its kernels are left as bytecode."""

from itertools import accumulate
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from caseplan import Planner
from caseplan.pack import TETRIS, Pack
from caseplan_host.board.heap import Need, Reckoning
from caseplan_host.packs.profile import UNKNOWN, read_profile
from caseplan_host.toolchain.build import GENERAL, Tailoring

if TYPE_CHECKING:
    from caseplan_host.board import Board

_CHEAP = 0.09  # the time that bytecode may add to any kind of call, though there is room to spare


class Mix(NamedTuple):
    """Of machine code and bytecode."""

    cold: tuple[str, ...]
    need: Need
    slower: float
    """The time for a new job, over that with machine code alone."""


def mixes(planner: Planner, board: "Board") -> list[Mix]:
    """The usual one, and then each that is slower and smaller than those before."""
    reckoning, profile = Reckoning(planner, board), read_profile(planner.pack)
    savings = {name: hot - cold for name, (hot, cold) in reckoning.kernels.items() if hot > cold}
    order = sorted(
        savings, key=lambda name: (profile.get(name, UNKNOWN).most / savings[name], name)
    )
    shares = [profile.get(name, UNKNOWN) for name in order]
    cheap = sum(total <= _CHEAP for total in accumulate(each.most for each in shares))
    found: list[Mix] = []
    for count, slower in enumerate(accumulate((each.usual for each in shares), initial=1.0)):
        mix = Mix(tuple(order[:count]), reckoning.need(set(order[:count])), slower)
        if not found or mix.need.least < found[-1].need.least:
            found = [*found, mix] if count > cheap else [mix]
    return found


def quickest(planner: Planner, board: "Board", heap: int) -> Mix:
    """One that fits in `heap`, or else the smallest."""
    found = mixes(planner, board)
    mix = next((mix for mix in found if mix.need.least <= heap), found[-1])
    # The last kernel to go may have made far more room than was needed.
    reckoning, profile = Reckoning(planner, board), read_profile(planner.pack)
    for name in reversed(mix.cold[len(found[0].cold) :]):
        cold = tuple(each for each in mix.cold if each != name)
        if (need := reckoning.need(set(cold))).least <= heap:
            mix = Mix(cold, need, mix.slower - profile.get(name, UNKNOWN).usual)
    return mix


def tailor(pack: Path, board: "Board", heap: int, learn: bool = True) -> Tailoring:
    """The core for a pack that may use `heap`. It leaves room to `learn`, if there can be any."""
    if Pack(str(pack)).kind == TETRIS:
        return GENERAL
    planning, learning = (Planner(str(pack), each) for each in (False, True))
    mix = quickest(learning, board, heap)
    if not learn or mix.need.least > heap:
        own, usual = quickest(planning, board, heap), mixes(learning, board)[0]
        kernels = Reckoning(planning, board).kernels
        mix = own._replace(cold=(*own.cold, *(k for k in usual.cold if k not in kernels)))
    first, both = (Reckoning(each, board).modules for each in (planning, learning))
    return Tailoring(
        tuple(first),
        tuple(m for m in both if m not in first),
        tuple(sorted(mix.cold)),
        board.port == "esp32",
    )
