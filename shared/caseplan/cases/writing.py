"""Writing a plan for one goal down as a case: what the two kinds share."""

from caseplan.cases.layout import GOAL_STEPS, Cases
from caseplan.compat import words
from caseplan.frame import Words
from caseplan.memory.record import DETAIL, KEY_LENGTH, SIZE, set_field
from caseplan.model.routines import Part


class Writer(Part):
    """Writes `w.plan[first:]`, a part of the way from `origin` to `aim`, into `draft`.

    It answers FOUND, or FULL if a record cannot hold the case.
    """

    first: int
    fact: int  # the one in `aim`
    longest: int  # bytes of a case before it is abstracted
    cases: Cases
    levels: Words  # of each step
    origin: Words
    aim: Words
    draft: "bytearray"


def load_writer(wr: Writer, cases: Cases) -> None:
    wr.cases = cases
    wr.levels = words(GOAL_STEPS)
    wr.origin = words(cases.w.size)
    wr.aim = words(cases.w.width)


def seal(wr: Writer, body: int, size: int) -> None:
    """Fill in the draft's header, once its key ends at `body` and its steps at `size`."""
    draft, length = wr.draft, body - wr.cases.store.key_at
    set_field(draft, 0, SIZE, size)
    set_field(draft, 0, KEY_LENGTH, length)
    draft[body] = wr.w.length - wr.first
    draft[DETAIL] = 0
    for step in range(wr.first, wr.w.length):
        draft[DETAIL] = max(draft[DETAIL], wr.levels[step])
