"""Whole shader files for other engines."""
