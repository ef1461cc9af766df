"""The window, and the pictures and films that are drawn with the same renderer.

Read `hosts/app.py` first: it joins the packages below. Each imports only from those under it.

    hosts/      the desktop window, the notebook's cell, and the app that they run
    ui/         panels, menus and dialogs in imgui, and what each key and click does
    workspace/  the state of the whole window: tabs, opening, saving, settings and the library
    export/     screenshots, pictures and films
    document/   one open world or model: its worker thread, timeline, editor and recovery file
    render/     draws the cells, with pygfx
    view/       which cells are seen, where and in what colours: camera, lattice, themes, icons

`workspace/`, `document/` and `view/` use no GUI library, so tests run them with no display.
docs/architecture.md says which thread runs what.
"""
