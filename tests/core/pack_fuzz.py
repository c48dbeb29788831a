"""On any interpreter: writes each line of hex to PATH, and says what the loader makes of it."""

import json
import sys

import survey

from caseplan.pack import Pack, PackError
from caseplan.saving import Saver

path = sys.argv[1]
for line in sys.stdin:
    with open(path, "wb") as file:
        file.write(bytes.fromhex(line.strip()))
    surveyed = survey.sections(path)
    try:
        pack = Pack(path)
        assert sorted(surveyed) == sorted(pack.sections)
        for tag in pack.sections:
            if not pack.size(tag) & 1:
                assert bytes(pack.read_words(tag)) == pack.read(tag)
        Saver(pack).save([(b"CASE", b"saved")])
        print(json.dumps({tag.hex(): pack.read(tag).hex() for tag in pack.sections}))
    except PackError:
        print("null")
