"""Matching a job up to the names of interchangeable objects, which are called its members.

Colour refinement gives each member a colour that says what part it plays in the problem. A job
keeps its members in the order of their colours. So if the signatures agree, the two orders are the
renaming. If they do not, each member of the job takes the name of the one whose facts are likest.
"""

from caseplan.cases.jobs import TRUE, WANTED, Jobs, stir
from caseplan.cases.layout import ATOMS, GOALS, JOB_KEY, job_atom, job_atoms_end
from caseplan.compat import array, const
from caseplan.frame import Bytes, Frame, Ints, kernel
from caseplan.model.workspace import GAP, Workspace, arity, first_action, first_argument

TYPE_CHECKING = False
if TYPE_CHECKING:
    from caseplan.pack import Pack

MOST_MEMBERS = const(32)
_ROUNDS = const(3)
_TAKEN = const(0x80)


class Symmetry(Frame):
    count: int  # of members
    w: Workspace
    jobs: Jobs
    table: Bytes  # the section SYMM: each member's object, and its class
    member: Bytes  # of each name: 1 + its member, or 0
    image: Bytes  # the problem's member for each of the job's
    # Four rows. The first two are for colours, or else for the roles that the job's members have in
    # Wf and in Wi. The others are the same for the problem's goal and state.
    rows: Ints


def load_symmetry(jobs: Jobs, pack: "Pack") -> Symmetry:
    """Read and check the section SYMM."""
    s = Symmetry()
    s.w = jobs.w
    s.jobs = jobs
    sizes = jobs.w.sizes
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


def heed_symmetry(s: Symmetry) -> None:
    """Have jobs matched up to it."""
    j = s.jobs
    j.members = s.count
    j.model = s
    j.sign = _sign
    j.rename = _rename
    j.rename_fact = _rename_fact
    j.rename_action = _rename_action


@kernel
def _sign(s: Symmetry) -> int:
    # Returns a hash of the facts that `list_facts` has left. Sets `order`, and the problem's roles.
    w = s.w
    rows = s.rows
    terms = w.terms
    count = s.count
    for m in range(count):
        rows[count + m] = s.table[2 * m + 1] << 16
        rows[2 * count + m] = rows[3 * count + m] = 0
    total = linked = 0  # whether some fact has several members, so that colours can spread
    for turn in range(_ROUNDS):
        if turn > 1 and not linked:
            break
        for m in range(count):
            rows[m] = rows[count + m]
        total = 0
        for k in range(s.jobs.count):
            fact = w.queue[k]
            code = w.marks[k] << 8
            members = 0
            for i in range(terms[fact], terms[fact + 1]):
                m = s.member[terms[i]]
                code = stir(code, rows[m - 1] if m else terms[i])
                members += m != 0
            linked |= members > 1
            total = total + code & 0xFFFFFF
            for i in range(terms[fact], terms[fact + 1]):
                if m := s.member[terms[i]]:
                    m += count - 1
                    rows[m] = rows[m] + stir(code, i - terms[fact]) & 0xFFFFFF
            if not turn and w.marks[k] & WANTED:
                _note_roles(s, fact, 2 * count)
            if not turn and w.marks[k] & TRUE:
                _note_roles(s, fact, 3 * count)
    for m in range(count):
        rank = 0
        for i in range(count):
            lead = s.table[2 * m + 1] - s.table[2 * i + 1] or rows[count + m] - rows[count + i]
            rank += (lead or m - i) > 0
        s.jobs.order[rank] = m
    w.fuel -= (60 + 30 * linked) * s.jobs.count + count * count
    return total


@kernel
def _note_roles(s: Symmetry, fact: int, row: int) -> None:
    # A role is a place in a fact whose members count only by their class. It sets two bits.
    terms = s.w.terms
    code = 0
    for i in range(terms[fact], terms[fact + 1]):
        m = s.member[terms[i]]
        code = code * 61 + (s.table[2 * m - 1] if m else terms[i] + 64) & 0xFFFFFF
    for i in range(terms[fact], terms[fact + 1]):
        if m := s.member[terms[i]]:
            role = stir(code, i - terms[fact] << 20)
            s.rows[row + m - 1] = s.rows[row + m - 1] | 1 << role % 29 | 1 << (role >> 9) % 29


@kernel
def _rename(s: Symmetry, record: int, by_order: int) -> None:
    # Set `image` for a job.
    j = s.jobs
    data = j.store.data
    rows = s.rows
    count = s.count
    body = record + j.store.key_at + JOB_KEY
    end = job_atoms_end(data, body, j.wide)
    for m in range(count):
        s.image[m] = _TAKEN
        rows[m] = rows[count + m] = 0
    if by_order:
        for m in range(count):
            s.image[data[end + m]] = s.jobs.order[m]
        return
    at = body + ATOMS
    while at < end:
        in_wi = at >= body + ATOMS + (data[body + GOALS] << j.wide)
        _note_roles(s, job_atom(data, at, j.wide), in_wi * count)
        at += 1 + j.wide
    j.w.fuel -= 25 * (end - body) + 6 * count * count
    # Those with a perfect match choose first, then the others that have roles, and then the rest.
    taken = high = 0
    for turn in range(3 * count):
        m = turn % count
        if s.image[m] != _TAKEN or (turn < 2 * count and not rows[m] | rows[count + m]):
            continue
        least = 1 if turn < count else 100
        best = -1
        for i in range(count):
            if (
                s.table[2 * i + 1] == s.table[2 * m + 1]
                and not (high if i > 15 else taken) >> (i & 15) & 1
            ):
                bits = rows[m] ^ rows[2 * count + i] | rows[count + m] & ~rows[3 * count + i]
                score = 0
                while bits:
                    bits &= bits - 1
                    score += 1
                if score < least + (i == m and best >= 0):
                    least = score
                    best = i
        if best >= 0:
            s.image[m] = best
            taken |= (best < 16) << (best & 15)
            high |= (best > 15) << (best & 15)


@kernel
def _image_of(s: Symmetry, name: int) -> int:
    m = s.member[name]
    return s.w.sizes.first_object + s.table[2 * s.image[m - 1]] if m else name


@kernel
def _rename_fact(s: Symmetry, fact: int) -> int:
    # Facts are sorted by their names. Negations and tests are not, and are few.
    w = s.w
    terms = w.terms
    ordered = fact < w.sizes.positives
    low = 0 if ordered else w.sizes.positives
    high = w.sizes.positives if ordered else w.facts
    other = fact
    while low < high:
        w.fuel -= 6
        order = terms[terms[other]] - terms[terms[fact]]
        i = 1
        while not order and terms[fact] + i < terms[fact + 1]:
            order = terms[terms[other] + i] - _image_of(s, terms[terms[fact] + i])
            i += 1
        if not order:
            return other
        if not ordered:
            low += other == low
        elif order < 0:
            low = other + 1
        else:
            high = other
        other = low + high >> 1 if ordered else low
    return fact


@kernel
def _rename_action(s: Symmetry, action: int) -> int:
    # A schema's actions are sorted by their arguments. Of several with one name, any may come.
    w = s.w
    arguments = w.arguments
    first_object = w.sizes.first_object
    schema = 0
    while first_action(w.schemas, schema + 1) <= action:
        schema += 1
    width = arity(w.symbols, schema)
    low = first_action(w.schemas, schema)
    high = first_action(w.schemas, schema + 1)
    start = first_argument(w.schemas, schema) - low * width
    other = action
    while low < high:
        w.fuel -= 10
        order = i = 0
        while not order and i < width:
            order = arguments[start + other * width + i] + first_object
            order -= _image_of(s, arguments[start + action * width + i] + first_object)
            i += 1
        if not order:
            return other
        if order < 0:
            low = other + 1
        else:
            high = other
        other = low + high >> 1
    return GAP
