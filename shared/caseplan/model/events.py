"""What planning tells an observer: `observer(event, a, b)`. It must not raise.

It runs inside `step()`, which allocates nothing only if the observer does not.
"""

from caseplan.compat import const
from caseplan.frame import inline
from caseplan.model.workspace import Workspace

# Each stretch of the plan ends at `w.length`.
STARTED = const(0)  # on a problem
LOOKED_UP = const(1)  # retrieval found the record at `a`, or -1, for the fact `b`
REUSED = const(2)  # that case gave the steps from `a` on, for the goal `b`; not told in a gap
OPENED = const(3)  # a script with gaps is begun; `a` says whether it is that case's
CLOSED = const(4)  # that script began at step `a`, and has reached the fact `b`
SEARCHED = const(5)  # search, or stepping stones, found the steps from `a` on, for the fact `b`
GUARDED = const(6)  # the same, with care for other goals, so that no step of it is needless
REWOUND = const(7)  # the plan has been cut back
PLANNED = const(8)  # the first plan is complete, and not yet polished; `a` is its expansions
BEATEN = const(9)  # search alone has found a cheaper plan than the cases did
IMPROVED = const(10)  # a pass has made the plan cheaper; `a` is what it cost before
RECALLED = const(11)  # the job whose record is at `a` has given a plan


@inline
def notify(w: Workspace, event: int, a: int, b: int) -> object:
    """Tell the observer, if there is one."""
    return w.observer and w.observer(event, a, b)
