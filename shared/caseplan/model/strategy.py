"""How to plan in one domain, as training found it."""

from caseplan.compat import const
from caseplan.frame import Frame
from caseplan.model.workspace import UNLIMITED

TYPE_CHECKING = False
if TYPE_CHECKING:
    from caseplan.pack import Pack

# What a pack's cases for single goals are, if it has any beside its jobs.
NO_CASES = const(-1)  # for a planner that was told to do without
JOBS_ONLY = const(0)
GROUND_GOALS = const(1)
LIFTED_GOALS = const(2)

# Bits of `Strategy.passes`.
ROUTES = const(1)  # cases and plans are made as skeletons
MERGING = const(2)
GOALS_LEARNED = const(4)  # training found all the cases for single goals that are worth having
TOURS = const(8)  # see tours/
LOCAL_SEARCH = const(16)
BRANCH_AND_BOUND = const(32)
NOVELTY = const(256)  # a way to the first plan: see search/novelty.py
CHARGED = const(512)  # the effort allows for a charge on each case: see routes/subplans.py

WORK_UNIT = const(1024)  # of the section EFRT
LEAST_EFFORT = const(16 * WORK_UNIT)


class Strategy(Frame):
    """The sections PLAN and EFRT."""

    kind: int  # of the cases
    stride: int  # per-goal cases are tried in bands of this many steps, shortest first
    search_agenda: int  # whether search takes the goals one at a time
    search_gaps: int  # whether it then splits each into a gap and an achiever
    gaps: int  # and whether planning from cases does, when no case fits
    lookahead: int
    most_steps: int
    arena_words: int

    rival: int  # the work that search gets to beat a plan made from cases
    effort: int  # the work that the improvement passes get
    passes: int  # a bit for each of them, and NOVELTY: see loading/features.py


def load_strategy(pack: "Pack") -> Strategy:
    """A pack without the section EFRT lets search run to its end, and varies plans a little."""
    settings, efforts = pack.read_words(b"PLAN"), pack.read_words(b"EFRT", True)
    if len(settings) != 11 or len(efforts) not in (0, 3) or settings[0] > LIFTED_GOALS:
        raise pack.damaged("its settings have a wrong size")
    s = Strategy()
    s.kind, _, s.stride, polish, search_polish, s.search_agenda = settings[:6]
    s.search_gaps, s.gaps, s.lookahead, s.most_steps, s.arena_words = settings[6:]
    s.rival = UNLIMITED
    s.effort = LEAST_EFFORT
    s.passes = LOCAL_SEARCH
    if efforts:
        s.rival, s.effort, s.passes = efforts[0] * WORK_UNIT, efforts[1] * WORK_UNIT, efforts[2]
    # Up to format 2, the digits 1 and 2 of these words in base 4 asked for that pass.
    s.passes |= MERGING * bool((polish ^ polish >> 1 | search_polish ^ search_polish >> 1) & 0x5555)
    return s
