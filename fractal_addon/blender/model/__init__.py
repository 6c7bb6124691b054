"""The stacks and layers in a .blend: which nodes they own, what we wrote there, and how to read them as recipes."""
