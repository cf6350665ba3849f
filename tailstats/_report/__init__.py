"""A fitted tail as text and as plots."""
