"""Robots with routes: how cheap the plans are, and how soon (docs/design.md)."""
