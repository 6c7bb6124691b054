"""Views past float64: one orbit in big numbers, and every pixel as a small difference from it."""
