"""Install every rung, or say why this computer cannot have it."""

from tools.interpreters import INTERPRETERS, MissingInterpreter

for name, rung in INTERPRETERS.items():
    try:
        print(f"{name}: MicroPython {rung().version}")
    except MissingInterpreter as error:
        print(f"{name}: not available, so its tests will skip ({error})")
