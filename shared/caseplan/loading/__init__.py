"""Putting a planner together. These files are unloaded once they have run.

So nothing that stays may be defined here: no kernel, routine or closure.
"""
