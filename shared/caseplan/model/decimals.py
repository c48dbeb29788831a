"""Reading a number exactly, digit by digit, since a board's floats have too few."""

from caseplan.compat import const

_MOST_DIGITS = const(200)


def ratio(value: object) -> "tuple[int, int] | None":
    """A numerator and a denominator, or None. A float counts as the decimal that it prints as."""
    text, _, under = str(value).strip().lower().partition("/")
    text, _, power = text.partition("e")
    whole, _, part = text.partition(".")
    try:
        places = len(part) - int(power or 0)
        under = int(under or 1)
        if under > 0 and abs(places) < _MOST_DIGITS and (not part or part.isdigit()):
            return int(whole + part) * 10 ** max(0, -places), under * 10 ** max(0, places)
    except ValueError:
        pass
    return None
