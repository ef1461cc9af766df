"""Which cells are seen, where, and in what colours. Nothing here draws or uses a GUI library.

Read `viewport.py` first, and then `lattice.py`. A position takes three forms:

    cells ──Lattice──► layout coordinates ──Viewport──► pixels

    viewport.py        the part of the layout that a rectangle of pixels shows
    lattice.py         where each cell lies in the layout: squares, a map's rectangles, or hexagons
    camera.py          moves a viewport: panning, zooming, and following a pattern or a ship
    tiling.py          divides the window among panes that stand side by side
    drawable.py        all that the renderer needs to draw one generation
    trails.py          the fading glow of cells that died lately
    thumbnail.py       a pattern as a few rectangles, for panels to draw
    paste_preview.py   a pattern being pasted, as rectangles, and where it overlaps the world
    system_fonts.py    finds installed fonts for characters that the built-in font lacks
    themes.py          the themes, and the colour that each gives to a rule's states
    appearance/        the colours, icons and names that a rule itself gives to its states
    contrast.py        keeps a rule's colours visible on a theme's background
    colours.py         the colours that a user asks for with `cmap` or `colors`
    colour_parsing.py  reads colours and colour maps as matplotlib writes them
    norms.py           log scales, and matplotlib's norms
    compositor.py      turns a model's layers into a raster for each panel
    false_colour.py    turns one layer's numbers into a raster of colours
    limits.py          the lowest and highest of a layer's numbers
    legends.py         each layer's colour bar or swatches, as plain values
    ticks.py           the round numbers along a colour bar or the axis of a plot

A `Camera`, a `Compositor` or a `Trails` belongs to one thread. The other classes are immutable, so
the window, workers and films share them.
"""
