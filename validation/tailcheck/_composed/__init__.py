"""Checks of `tailstats` on cases that are put together at random, and so were never tuned for."""
