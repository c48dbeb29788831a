"""Choosing how a pack plans, and filling its store."""
