"""The questions that can be asked of profiles. The command line and the server reach nothing below this package."""
