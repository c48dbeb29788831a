"""Sizing, reading and pruning a case store."""
