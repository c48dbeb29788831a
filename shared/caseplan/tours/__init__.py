"""Covering many places: a tour by the nearest goal next, its repair, and its improvement."""
