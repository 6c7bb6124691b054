"""The night sky as it is seen from a place on Earth."""
