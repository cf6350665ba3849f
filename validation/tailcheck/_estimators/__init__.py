"""Checks of any estimator's intervals, and of those of tailstats."""
