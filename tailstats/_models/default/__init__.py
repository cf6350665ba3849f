"""The default method, which averages over families of tails."""
