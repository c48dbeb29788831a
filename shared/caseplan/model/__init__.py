"""The domain and the problem: tables, states, actions, numbers and names."""
