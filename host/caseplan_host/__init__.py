"""The host side of caseplan: compile, train, prune, simulate and upload."""
