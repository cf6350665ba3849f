"""Any input becomes a ranked sample, with its hazard and what is kept of its order."""
