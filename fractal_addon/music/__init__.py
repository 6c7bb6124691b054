"""Listening to a sound, and turning what is heard into keys. It needs only numpy."""
