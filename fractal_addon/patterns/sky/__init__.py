"""The space patterns: stars, nebulae, galaxies and suns."""
