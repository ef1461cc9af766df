"""A world's past, in memory and on disk."""
