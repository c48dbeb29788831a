"""Under MicroPython: FORM SQUEEZE PACK learns from standard input, and saves with no heap."""

import json
import sys

import hoarding
from ram_flash import Flash

from caseplan import Planner
from caseplan.parts import Assembly


def cases(planner):
    parts: Assembly = planner.parts
    return parts.store.data[: parts.store.end]


def main(form, squeeze, original):
    path = (Flash(512, 128) if form == "FAT" else Flash(4096, 12)).mount(form, original)
    planner, held = Planner(path, learn=True), [None]
    for problem in json.loads(sys.stdin.readline()):
        planner.plan(*problem)
    # A stale word may keep the hoard alive, so the room for loading the pack again is set aside.
    spare = [None] * 25_000
    getattr(hoarding, squeeze)(held)
    saved = planner.save()
    held[0] = None
    spare.clear()
    assert saved and cases(planner) and cases(Planner(path)) == cases(planner)
    print("ok")


main(*sys.argv[1:])
