"""Checks of the paper's claims."""
