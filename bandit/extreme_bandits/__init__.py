"""Policies that spend a budget across sources to find the largest value."""
