"""Reading a number exactly, digit by digit, since a board's floats have too few."""

from caseplan.compat import const

_MOST_DIGITS = const(400)


def ratio(value: object) -> "tuple[int, int] | None":
    """A numerator and a denominator, or None. A float counts as the shortest decimal for it."""
    if type(value) is float:
        # Up to 1.25 a board prints 0.96 as 0.9599999, and may read it back as the next float.
        short = _as_printed("%.6g" % value)
        if short and (float("%.6g" % value) == value or short[0] / short[1] == value):
            return short
    return _as_printed(value)


def _as_printed(value: object) -> "tuple[int, int] | None":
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
