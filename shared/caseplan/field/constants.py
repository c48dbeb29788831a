"""Naming the constant fact that rules a step out. The pack has no action for such a step."""

from caseplan.model.names import split
from caseplan.model.spelling import Names
from caseplan.pack import Pack

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def missing_constant(names: Names, path: str, step: "Any") -> str:
    """Or "" if the section NEED, which stays in the file, does not tell."""
    parts = split(names, step)
    try:
        text = b"\n" + Pack(path).read(b"NEED", True)
        at = 0
        while (at := text.find(("\n:%s " % parts[0]).encode(), at) + 1) > 0:
            terms = str(text[at : text.find(b"\n", at)], "utf-8").split()[1:]
            fact = " ".join(parts[int(term[1:])] if term[0] == "?" else term for term in terms)
            known = names.respell(fact.encode()) if names.respell else fact.encode()
            if b"\n" + known + b"\n" not in text:
                return fact
    except (OSError, MemoryError, ValueError, IndexError):
        pass
    return ""
