"""Takes a place as it was recorded to a place in today's text."""
