"""Plain Blender data, below the level of stacks and layers: links, F-curves, drivers and temporary data-blocks."""
