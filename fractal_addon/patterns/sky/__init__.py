"""The space patterns: stars, nebulae, galaxies, suns, planets, warp jumps and the real night sky."""
