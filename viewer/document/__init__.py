"""What each open world has of its own."""
