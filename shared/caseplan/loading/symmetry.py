"""Loading and checking the interchangeable objects."""

from array import array

from caseplan.cases.jobs import Jobs
from caseplan.cases.symmetry import MOST_MEMBERS, Symmetry
from caseplan.parts import Assembly

TYPE_CHECKING = False
if TYPE_CHECKING:
    from caseplan.pack import Pack


def load_symmetry(a: Assembly, jobs: Jobs, pack: "Pack") -> Symmetry:
    s = Symmetry()
    s.w = a.w
    s.jobs = jobs
    sizes = a.w.sizes
    table = s.table = pack.read(b"SYMM")
    count = s.count = len(table) >> 1
    s.member = bytearray(sizes.first_object + sizes.objects)
    for member in range(count):
        if table[2 * member] >= sizes.objects or count > MOST_MEMBERS or sizes.objects > 256:
            raise pack.damaged("its interchangeable objects are inconsistent")
        s.member[sizes.first_object + table[2 * member]] = 1 + member
    jobs.order = bytearray(count)
    s.image = bytearray(count)
    s.rows = array("i", range(4 * count))
    return s
