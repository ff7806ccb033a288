"""What queries are built from. Only queries use this package, and no adapter does."""
