"""Models written with unified-planning, which is an optional dependency."""
