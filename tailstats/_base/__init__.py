"""What every room uses: array types, checks of arguments, text tables and safe writing."""
