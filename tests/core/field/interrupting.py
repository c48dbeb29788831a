"""Raising KeyboardInterrupt at each line of some modules in turn."""

import contextlib
import sys
from collections import Counter
from pathlib import Path


def interruptions(*modules):
    """Contexts to run the same code in. Each line is cut the first time it runs, and the third."""
    tried, seen = set(), Counter()

    def trace(frame, event, _):
        if Path(frame.f_code.co_filename).stem not in modules:
            return None
        place = frame.f_code, frame.f_lineno
        seen[place] += event == "line"
        if event == "line" and seen[place] in (1, 3) and (place, seen[place]) not in tried:
            tried.add((place, seen[place]))
            raise KeyboardInterrupt
        return trace

    @contextlib.contextmanager
    def cut():
        seen.clear()
        sys.settrace(trace)
        try:
            yield
        except KeyboardInterrupt:
            pass
        finally:
            sys.settrace(None)

    rounds = 0
    while len(tried) == rounds:
        rounds += 1
        yield cut()
    assert rounds > 20
