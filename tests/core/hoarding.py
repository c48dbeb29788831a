"""Runs under MicroPython: a program that takes the heap, and keeps it in `held[0]`."""

PIECES = (4096, 512, 64, 8)


def hoard(held):
    """Take every free block, as links of a chain."""
    for size in PIECES:
        try:
            while True:
                held[0] = (held[0], None)
                held[0] = (held[0], bytes(size))
        except MemoryError:
            pass
    try:
        while True:
            held[0] = (held[0],)
    except MemoryError:
        pass


def fragment(held):
    """Leave about half of what is free, in pieces far smaller than an open file."""
    dropped = None
    try:
        while True:
            held[0] = (held[0], bytes(100))
            dropped = (dropped, bytes(100))
    except MemoryError:
        while dropped:  # link by link, so that a stale word keeps little alive
            dropped = dropped[0]
