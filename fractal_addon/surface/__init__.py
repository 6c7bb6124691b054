"""What lies between a pattern and a surface: mappings, transforms and finishes."""
