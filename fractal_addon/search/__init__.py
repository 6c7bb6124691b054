"""Searches by small bakes, for values that make a good picture."""
