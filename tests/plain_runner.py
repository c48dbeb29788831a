"""Run a module's `test_*` functions without pytest, on any interpreter: MODULE [FUNCTION...]."""

import gc
import sys

module = __import__(sys.argv[1])
for name in sys.argv[2:] or sorted(name for name in dir(module) if name.startswith("test_")):
    gc.collect()
    getattr(module, name)()
    print("passed", name)
