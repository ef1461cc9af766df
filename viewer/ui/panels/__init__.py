"""Everything that is drawn round and over the cells: menus, bars, dialogs and side panels.

Read `window.py` first. The drawing is done on the window's thread by Dear ImGui, which keeps no
widgets between frames. In every frame, each panel reads the workspace and calls a function for each
widget, and that function returns whether the user has just clicked or changed the widget.

    window.py       `Panels`: sets imgui up, and lays out and draws each frame
    imgui_input.py  passes keys, clicks and the clipboard to imgui

Round the cells, and over them:

    menus.py        the menu bar and the help sheet
    toolbar.py      the buttons, the sliders for speed and time, and the pen's state
    tab_bar.py      a tab for each open document
    status_bar.py   the generation, the population and so on, along the bottom
    colour_bar.py   the colour scale beside a simulation
    overlays.py     the selection, the paste, the panes' captions and the notices
    dialogs.py      questions, forms and the file chooser
    side.py         the frame round the open side panel

The contents of the side panels:

    library.py      the pattern library
    rule.py         the rule's text, its switches and the named rules
    population.py   the plot of the population
    comments.py     the pattern's name, author and comments
    analysis.py     the Identity and Census panels
    search.py       the soup search
    model.py        a simulation's sliders and plots

Shared pieces:

    widgets.py      paragraphs, text fields, tooltips, thumbnails and plots
    object_list.py  a list of objects by apgcode
    paint.py        text and boxes that are drawn directly, without a widget
    style.py        the font, the spacing and the theme's colours
    fonts.py        the system's fonts, for characters that the built-in font lacks

To add a side panel:

1. Write a file here with a function that draws the contents. For example, `extent.py`:

       from lifescope.viewer.ui.panels import widgets
       from lifescope.viewer.workspace.workspace import Workspace

       def draw(workspace: Workspace) -> None:
           widgets.paragraph(f"{workspace.report.population:,} cells", workspace.theme.text)

   A panel that keeps state between frames is instead a class with such a `draw` method, as
   `SearchPanel` is.
2. Add a line to `SIDE_PANELS` in `viewer/ui/side_panels.py`. That gives the panel its key, its item
   in the Explore menu and its row in the help sheet:

       SidePanel("Extent", "Pattern extent", "F9", "extent:draw", needs="editor"),

3. Add the key to the table in docs/usage.md. A test fails until that is done.

`draw` runs in every frame, so it must never wait. It reads `workspace.report`, and never the world,
which belongs to a worker thread. To learn something that the report lacks, submit a job to the
worker, as `viewer/document/analysis.py` does.
"""

from lifescope.viewer.ui.panels.window import Panels

__all__ = ["Panels"]
