"""Chooses the file that a recorded path or name means."""
