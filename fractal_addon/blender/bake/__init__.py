"""Baked images inside a material, and when it needs them."""
