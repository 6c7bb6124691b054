"""Searches that choose values for the user, mostly by making small test bakes and judging them."""
