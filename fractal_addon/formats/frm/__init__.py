"""Fractint's formulas, translated into our own language."""
