"""Keys and drivers."""
