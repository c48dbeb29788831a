"""Under MicroPython: FORM PACK learns each problem on standard input, and saves with no heap."""

import json
import sys

from hoarding import fragment, hoard
from ram_flash import Flash

from caseplan import Planner
from caseplan.assembly import Assembly


def cases(planner):
    parts: Assembly = planner.parts
    return parts.store.data[: parts.store.end]


def main(form, original):
    path = (Flash(512, 128) if form == "FAT" else Flash(4096, 12)).mount(form, original)
    planner, held = Planner(path, learn=True), [None]
    for turn, problem in enumerate(json.loads(sys.stdin.readline())):
        planner.plan(*problem)
        (hoard, fragment)[turn & 1](held)
        saved = planner.save()
        while held[0]:
            held[0] = held[0][0]
        assert saved and cases(Planner(path)) == cases(planner)
    print("ok")


main(*sys.argv[1:])
