"""Puts replies into words, Markdown, terminal tables and JSON. It runs no query, and it does all the escaping."""
