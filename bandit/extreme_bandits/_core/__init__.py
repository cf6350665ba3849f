"""What every policy shares: arms, the ask and tell protocol, and saved state."""
