"""Sizes that the generated code and the arrays it works on must agree about."""

LANES = 4
"""Words in a vector: one AVX2 register, or two of NEON's or SSE's."""

LEAF_PLANE_WORDS = 4
"""A plane of a HashLife leaf: 16 rows of 16 cells."""

TILE_WORDS = 68
"""A plane of a tile: the row above, its 64 rows, the row below, and two that loads run into."""
