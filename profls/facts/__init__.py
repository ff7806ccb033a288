"""What is known of a run beside its profile: what ran, on which source, for how long, and how much work it did."""
