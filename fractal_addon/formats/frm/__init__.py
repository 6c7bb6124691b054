"""The translation of Fractint's formulas into Fractal's own formula language."""
