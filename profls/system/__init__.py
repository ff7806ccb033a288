"""What profls needs of the computer: a cache, outside programs, limits, memory and cancellation."""
