"""Finds the cells of notebooks that a profile names. A kernel names the file of a cell by a hash of its text."""
