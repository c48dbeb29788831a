"""Solving problems with a pack, and looking into one."""
