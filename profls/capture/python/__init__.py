"""What the recorders of Python share."""
