"""Finds, watches and loads profiles, and makes the snapshots that queries read. It knows no LSP."""
