"""Making a plan cheaper: one pass to a file."""
