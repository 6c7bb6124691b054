"""Node groups: building them, their stored format, and the values on their nodes."""
