"""Our node groups: how they are built and stored, and the values on their nodes."""
