"""Changes to stacks and layers that are the same on every host."""
