"""The back ends, which translate the graph to numpy calls, to plans for node groups, and to shader source."""
