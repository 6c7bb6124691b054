"""Bakes one image: its samples, tiles and antialiasing."""
