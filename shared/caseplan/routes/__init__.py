"""Planning where things move about a map: main actions first, and shortest paths between them."""
