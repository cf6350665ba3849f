"""Carpentier and Valko, "Extreme bandits" (2014): one file a statement, as written there."""
