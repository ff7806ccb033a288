"""Gives names and lines to addresses."""
