"""On any interpreter: one problem of the garden, written in each way that the API allows."""
# ruff: noqa: RUF005, UP031

import json
import sys

from caseplan import Planner

planner = Planner(sys.argv[1])
values = {"battery": 7.5, "can": 2, "wet a": 0.1, "wet b": 0, "wet tap": -1}
at, wet = planner.fact("at tap"), planner.fact("wet a")
ids = [(planner.fact(name), values[name]) for name in values]
for state, goal in (
    (["at tap"] + ["%s = %s" % pair for pair in values.items()], ["wet a >= 0.6"]),
    (["AT tap"] + ["( %s)=%s " % (n.upper(), values[n]) for n in values], ["(wet a)>0.5"]),
    (dict(values, **{"at tap": True, "at a": False}), {"wet a": 0.6}),
    (dict(values, **{"at tap": 1, "poured": 3}), {"wet a >= 0.6": True}),
    (["at tap"] + list(values.items()), [("wet a", ">=", 0.6)]),
    (["at tap"] + [tuple(n.split()) + (values[n],) for n in values], [("wet", "a", "=", "0.6")]),
    ([at] + ids, [(wet, ">=", 0.6)]),
    ([at] + ids, [(wet, 0.6), (wet, "<", 9), (wet, ">", 0)]),
    (dict(ids + [(at, True)]), {wet: 0.6}),
):
    result = planner.plan(state, goal)
    print(json.dumps([result.steps, result.cost, result.durations]))
