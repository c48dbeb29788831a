"""Retention, refinement and probes. It observes planning, which knows nothing of it."""
