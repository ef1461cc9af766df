"""Which cells are seen, where, and in what colours. Nothing here draws.

The window's thread uses all of it. Lattices, viewports and themes are immutable, so films and
workers use those too.
"""
