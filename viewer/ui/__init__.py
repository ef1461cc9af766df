"""The user interface: what the user sees round the cells, and what each key and click does.

Read `actions.py` first. The window's state is not kept here, but in `viewer/workspace/`.

    actions.py      the table of commands behind the keys, the menus and the help sheet
    side_panels.py  the table of side panels
    controls.py     sends each key and click to the panels, the cells or an action
    plot_axes.py    the ranges and ticks of the plots of a model's measures
    panels/         draws the menus, bars, dialogs and side panels, and says how to add a panel

Only `panels/` uses a GUI library, so tests can press keys without a window.
"""
