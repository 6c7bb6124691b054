"""Translations of the graph: to numpy arrays, and to plans for shader nodes."""
