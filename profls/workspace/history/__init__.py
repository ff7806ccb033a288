"""Remembers earlier runs, which become baselines."""
