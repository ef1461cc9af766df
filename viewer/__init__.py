"""The window, and pictures drawn the same way.

    app.py        wires a host, the timer, the workspace, the scene and the panels together
    controls.py   gives each key and click to the panels, the cells or actions.py
    hosts/        a desktop window, or a notebook's cell
    panels/       menus, bars and dialogs, in imgui
    scene/        the cells, in pygfx
    export/       screenshots and films
    workspace/    tabs, dialogs and settings
    document/     one open world, and its worker
    history/      its past, and its recovery file
    view/         cameras, lattices and themes
    looks/        the colours, icons and names of a rule's states

The last five use no GUI library. docs/architecture.md has the glossary and the table of threads.
"""
