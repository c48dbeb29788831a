"""Install every rung, or say why this computer cannot have it."""

from tools.rungs import RUNGS, MissingRung

for name, rung in RUNGS.items():
    try:
        print(f"{name}: MicroPython {rung().version}")
    except MissingRung as error:
        print(f"{name}: not available, so its tests will skip ({error})")
