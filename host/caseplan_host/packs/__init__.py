"""Laying a task out as a pack's tables, and reading a pack's cases."""

from caseplan_host.packs.files import (
    KINDS,
    MOST_WORK,
    PlanningPack,
    Strategy,
    empty_store,
    host_section,
    load,
    save,
    seal,
    spell,
    spell_events,
    spell_goal,
    spell_scene,
    spell_state,
)

__all__ = [
    "KINDS",
    "MOST_WORK",
    "PlanningPack",
    "Strategy",
    "empty_store",
    "host_section",
    "load",
    "save",
    "seal",
    "spell",
    "spell_events",
    "spell_goal",
    "spell_scene",
    "spell_state",
]
