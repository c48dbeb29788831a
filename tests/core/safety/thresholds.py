"""On any interpreter: print the fractions of three places that a float of theirs does not equal."""
# ruff: noqa: UP031

import sys

from caseplan import Planner

planner = Planner(sys.argv[1])
missed = []
for digits in range(100, 1000):
    text = "0.%d" % digits
    for level in (float(text), digits / 1000):
        if not planner.holds(["pass"], {"level": level, "mark": text}, ["ok"]):
            missed.append(digits)
print(missed)
