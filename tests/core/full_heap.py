"""Runs under MicroPython: FORM PACK saves over and over, while a program hoards the heap."""

import gc
import os
import sys
from array import array

from hoarding import fragment, hoard
from ram_flash import Flash

from caseplan.pack import Pack
from caseplan.saving import Saver


def main(form, original):
    flash = Flash(512, 128) if form == "FAT" else Flash(4096, 12)
    path = flash.mount(form, original)
    pack = Pack(path)
    cases, probes, held = bytearray(2000), array("H", range(300)), [None]
    sections = ((b"CASE", cases), (b"PROB", probes), (b"LRND", b""))
    kept = pack.read(b"TASK")
    saver = Saver(pack)
    for squeeze in (hoard, fragment):
        for turn in range(12):
            squeeze(held)
            cases[0] = probes[0] = turn
            flash.failing = turn % 4 == 1  # a save that fails must take its reserve back too
            try:
                saver.save(sections, b"CASE", 100 * turn + 1)
                assert not flash.failing
            except OSError:
                assert flash.failing
        held[0] = None
        gc.collect()
        for seen in (pack, Pack(path)):
            assert seen.read(b"CASE") == cases[:1101] and seen.read_words(b"PROB") == probes
            assert seen.read(b"TASK") == kept and seen.size(b"LRND") == 0
    assert os.listdir("/flash") == ["robot.cpk"]
    print("ok")


main(*sys.argv[1:])
