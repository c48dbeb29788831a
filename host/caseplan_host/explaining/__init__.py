"""Why a plan is as it is, or why there is none (docs/commands.md).

viewing      the task with a problem's own names and map
purposes     the goal that each step serves
sources      the case or the search that gave it
invariants   what a state should have exactly one of
relaxation   what is in reach if actions undo nothing
changes      what could be different in a state
remedies     the fewest changes that give a plan
flaws        actions that never run, and steps of no length
report       all of that, for JSON and for a reader
"""
