"""A circuit as something to call: numpy operations, or native vector code."""
