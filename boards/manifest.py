# Freezes the core into a firmware, where its code takes no heap. From a manifest of your own:
#
#     include("$(BOARD_DIR)/manifest.py")
#     include("path/to/caseplan/boards/manifest.py")
#
# ruff: noqa: F821 (MicroPython's build defines package())

package("caseplan", base_path="../shared")
