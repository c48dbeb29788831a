"""The planning benchmark: caseplan beside desktop planners, on problems it has never seen."""
