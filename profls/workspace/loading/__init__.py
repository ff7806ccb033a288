"""Reads profile files, and groups them into runs."""
