"""The questions that a fitted tail answers."""
