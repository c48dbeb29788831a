"""Planning from scratch: best-first search, its heuristic, and proofs that there is no plan."""
