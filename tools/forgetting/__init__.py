"""Benchmarks of forgetting: the long run against the rival policies, and the cost of admission."""
