"""Turning cases into a plan: the goal agenda, and following a script with gaps."""
