"""Any input becomes a table of ranges, with its hazard and what is kept of its order."""
