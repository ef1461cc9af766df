"""What the whole window has one of."""
