"""Numbers in states, goals and costs. A pack that has none loads none of this."""
