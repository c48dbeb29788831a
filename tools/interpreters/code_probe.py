"""For a rung under qemu: run MODULE, then copy the machine code that it loaded into FOLDER.

Each file is a stretch of memory, named for its address in hexadecimal. qemu lists pages apart once
it has run them, so those that touch go into one file: a kernel may lie across two.
"""

import sys

import uctypes  # pyright: ignore[reportMissingImports]

module, folder = sys.argv[1:]
__import__(module)
with open("/proc/self/maps") as maps:  # qemu answers for the program that it runs
    regions = [line.split()[0].split("-") for line in maps if " rwx" in line]
name = last = ""
for start, end in regions:
    name, last = name if start == last else start, end
    with open(folder + "/" + name, "ab") as file:
        file.write(uctypes.bytearray_at(int(start, 16), int(end, 16) - int(start, 16)))
