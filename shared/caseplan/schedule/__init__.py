"""Steps that overlap: when each starts, time windows, and the search for a shorter schedule."""
