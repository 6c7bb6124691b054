"""The three classic patterns, which are drawn exactly as their formulas define them."""
