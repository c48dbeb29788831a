# Freezes the core into a firmware, where its code takes no heap. From a manifest of your own:
#
#     include("$(BOARD_DIR)/manifest.py")
#     include("path/to/caseplan/boards/manifest.py")
#
# ruff: noqa: F821 (MicroPython's build defines these names)

metadata(description="A case-based planner for microcontrollers", version="0.1.0")
package("caseplan", base_path="../shared")
