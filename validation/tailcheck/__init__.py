"""Numerical checks of extreme-value theory and of tail estimators."""
