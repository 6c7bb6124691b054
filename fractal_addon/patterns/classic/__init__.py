"""The three classic pictures, exactly as their formulas give them."""
