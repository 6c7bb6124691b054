"""The export of complete shader files for other engines."""
