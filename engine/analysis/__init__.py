"""Finding out what a pattern is."""
