"""Recipes: stacks of layers with their values, and the graph that each one draws."""
