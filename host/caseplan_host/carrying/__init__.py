"""Carrying cases from one pack to another (docs/commands.md).

tables      a pack's atoms and actions by name, which is all that two packs share
spelling    its cases and probes by name, and back
instances   objects that a case's variables can stand for
adapting    one case: is it still right, can it be put right, or why not
merging     many cases: which of them the budget holds
"""
