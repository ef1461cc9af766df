"""Containers for cells, 64 to a word. They know nothing of rules.

    bits.py       bit planes, which all the others are made of
    blocks.py     sparse cells, in 64×64 blocks
    ribbon.py     what stands in for blocks where the cells are a long, thin strip
    quadtree.py   cells as a tree of shared squares
    algebra.py    XOR, overlay, crop and turn, on any of those
    orientations.py  the rotations and reflections of squares and of hexagons
    fingerprint.py   a quick hash of any of those
    hexagons.py   turns by 60°, and between sheared rows and offset ones
    runs.py       to and from the runs of equal cells that text formats have
    squares.py    counts the cells in squares
    tints.py      the mean colour of squares of cells
    raster.py     what is in view, at a texel to a pixel
    soup.py       random cells from a seed
    symmetry.py   what makes a soup symmetric

Blocks, ribbons, trees and rasters never change once they are made, so threads may share them.

Where cells lie.

    geometry.py       rectangles
    topology.py       a grid's size and edges
    mask.py           the cells of a board that stay dead
    georeference.py   a board's place on a map
    placement.py      puts a pattern on the grid that the user asks for

These are values and pure functions, so any thread may use them.
"""
