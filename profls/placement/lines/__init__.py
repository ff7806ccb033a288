"""Chooses the line and the function within a file."""
