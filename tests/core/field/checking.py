"""What the scripts of checks share. It runs on any interpreter."""

import gc


def refusal(function, *arguments, **options):
    try:
        function(*arguments, **options)
    except ValueError as error:
        return str(error)
    raise AssertionError(f"{arguments} was accepted")


def locked(planner, work=1000):
    """Step to the end, with the heap locked if this interpreter can."""
    lock = hasattr(gc, "mem_alloc") and __import__("micropython")
    while True:
        if lock:
            lock.heap_lock()
        try:
            done = planner.step(work)
        finally:
            if lock:
                lock.heap_unlock()
        if done:
            return planner.result()


def run_checks(names):
    for name in sorted(names):
        if name.startswith("check_"):
            names[name]()
            print("passed", name)
