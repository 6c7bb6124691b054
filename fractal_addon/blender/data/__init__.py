"""Plain Blender data, with nothing particular to Fractal: links, F-curves, drivers and temporary data-blocks."""
