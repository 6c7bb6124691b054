"""Escape-time fractals, which are built from a view, a formula, orbit statistics and a colouring."""
