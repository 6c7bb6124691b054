"""One image: its samples, tiles and antialiasing."""
