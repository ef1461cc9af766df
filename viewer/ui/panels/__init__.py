"""Everything that is drawn round and over the cells: menus, bars, dialogs and side panels.

Read `window.py` first. The drawing is done on the window's thread by Dear ImGui, which keeps no
widgets between frames. In every frame, each panel reads the workspace and calls a function for each
widget, and that function returns whether the user has just clicked or changed the widget.

    window.py       `Panels`: sets imgui up, and lays out and draws each frame
    imgui_input.py  passes keys, clicks and the clipboard to imgui

Round the cells, and over them:

    menus.py        the menu bar
    help_sheet.py   the sheet that lists the keys
    toolbar.py      the toolbar's layout, and its slider for the speed
    timeline_slider.py
                    the toolbar's timeline, with its numbers and marks
    palette.py      the states that a world's pen can draw
    tab_bar.py      a tab for each open document
    status_bar.py   the generation, the population and so on, along the bottom
    pen.py          the toolbar's choice of what to paint in a model
    legends.py      the legends beside a model's grid
    colour_bar.py   a legend's colour bar, and dragging its limits
    readout.py      each layer's value under the pointer
    selection_bar.py
                    the bar of commands that floats beside the selection
    overlays.py     the selection, the paste, the panes' captions and the notices
    dialogs.py      questions, forms and the file chooser
    side.py         the frame round the open side panel

The contents of the side panels:

    welcome.py      examples to open, recent files and the most useful keys
    library.py      the pattern library
    rule.py         the rule's text, its switches and the named rules
    population.py   the plot of the population
    comments.py     the pattern's name, author and comments
    analysis.py     the Identity and Census panels
    search.py       the soup search
    model.py        a simulation's layers, parameters and seed
    measures.py     the plots of a simulation's measures

Shared pieces:

    widgets.py      paragraphs, fields, checkboxes, sliders, tooltips, thumbnails and plots
    buttons.py      rows of icon buttons that run actions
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

       SidePanel("Extent", "Pattern extent", "Ctrl+J", "extent:draw"),

3. List the file above, and add the key to the table in docs/usage.md. A test fails without the key.
   F9 and F10 are reserved for the tests of the real window.
4. To see the panel, run `scripts/run` and press the key. It must fit a window of 450×300 pixels.
   `scripts/test tests/viewer/ui` draws every listed panel at that size. For a test of your own, use
   `OffscreenWindow` from tests/helpers/offscreen_window.py.

`draw` runs in every frame, so it must never wait. It reads `workspace.report` (defined in
`viewer/document/report.py`), and never the world, which belongs to a worker thread. To learn
something that the report lacks, such as the bounds in cells, submit a job: a function that the
worker calls with the document's `WorldContent`. Each answer causes a frame, so submit one only when
the tab, the generation or the edits have changed, or the window would never be idle:

    def _count_states(content: WorldContent) -> Counter[int]:
        automaton, counts = content.automaton, Counter[int]()
        for runs in runs_of(automaton.snapshot().true_cells.blocks(automaton.budget)):
            for state, length in zip(runs.state.tolist(), runs.length.tolist(), strict=True):
                counts[state] += length
        return counts

    class StatesPanel:  # One instance serves every tab.
        _asked: object = None
        _answer: object = ""
        _is_waiting = False

        def draw(self, workspace: Workspace) -> None:
            report = workspace.report
            version = id(workspace.active), report.generation, id(report.past.design)
            if version != self._asked and not self._is_waiting:
                self._asked, self._is_waiting = version, True
                workspace.active.worker.submit(_count_states, self._take, self._take)
            widgets.paragraph(str(self._answer), workspace.theme.text)

        def _take(self, result_or_error: object) -> None:
            self._answer, self._is_waiting = result_or_error, False

A job holds up stepping. For slow work, use an `AnalysisTask` (`viewer/document/analysis.py`).
"""

from lifescope.viewer.ui.panels.window import Panels

__all__ = ["Panels"]
