"""Parameters, each declared once."""
