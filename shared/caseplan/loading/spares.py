"""Loading and checking the spare objects."""

from caseplan.field.spares import ABSENT, FLUENTS, WORD, Spares
from caseplan.loading.rows import split_rows
from caseplan.parts import Assembly

TYPE_CHECKING = False
if TYPE_CHECKING:
    from caseplan.pack import Pack


def load_spares(a: Assembly, pack: "Pack") -> Spares:
    w, names = a.w, a.names
    s = Spares()
    s.names = names
    s.table = pack.read_words(b"SPAR")
    lists = split_rows(s.table)
    if not lists or not all(
        len(row) >= FLUENTS
        and w.sizes.first_object <= row[WORD] < len(names.words)
        and names.words[row[WORD]].startswith("~")
        and row[ABSENT] <= w.sizes.positives
        and all(fluent < w.fluents for fluent in row[FLUENTS:])
        for row in lists
    ):
        raise pack.damaged("its spare objects are inconsistent")
    s.own = [names.words[row[WORD]] for row in lists]
    return s
