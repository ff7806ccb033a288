"""Finds profile files, and notices when they change."""
