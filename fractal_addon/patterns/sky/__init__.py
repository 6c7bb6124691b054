"""Stars and gas."""
