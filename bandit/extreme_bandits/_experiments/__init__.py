"""Simulations and replays, with their results and plots."""
