"""Escape-time fractals: a view, a formula, orbit statistics and a colouring."""
