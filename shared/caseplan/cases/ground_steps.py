"""Reading the steps of a case that has no variables."""

from caseplan.cases.layout import GAP_BYTE, Cases, body_of, ground_step
from caseplan.frame import Words, kernel
from caseplan.memory.record import size_of
from caseplan.model.workspace import GAP


@kernel
def read_steps(c: Cases, record: int, steps: Words, count: int) -> int:
    """Write a record's steps to `steps`, from `count` on. Return where they end."""
    data = c.store.data
    at = body_of(c.store, data, record) + 1
    end = record + size_of(data, record)
    while at < end:
        if data[at] == GAP_BYTE:
            steps[count] = GAP
        else:
            steps[count] = ground_step(data, at)
            at += 1
        at += 1
        count += 1
    return count
