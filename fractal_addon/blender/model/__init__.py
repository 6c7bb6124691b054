"""The stacks and layers in a .blend: which nodes they own, what we wrote there, and the recipes that they amount to."""
