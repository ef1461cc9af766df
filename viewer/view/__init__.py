"""Which cells are seen, where, and in what colours. Nothing here draws."""
