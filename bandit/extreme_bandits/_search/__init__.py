"""Spend a budget of calls or of time across randomised procedures, to find the best value."""
