"""What workers are owed, and the payouts that settle it."""
