"""Where the viewer is shown: a desktop window, or a notebook's cell.

`protocol.py` says what each must give, and `launch.py` picks one. They run on the window's thread,
which is the one that called `show`. `libraries.py` loads GLFW and imgui for both. The desktop has
`icon.py`, trackpads in `wheel.py`, and the system's file dialogs in `pickers.py`.

| File | In IPython and notebooks |
|---|---|
| `unblocked.py` | Viewers that live on after `show`, and the edits that they leave unsaved |
| `lending.py` | Keeps them off their worlds while a cell runs |
| `in_cell.py` | A cell's outputs: the live viewer, and a still picture of it |
| `notebook.py` | The host, with the browser's clipboard |
| `page_canvas.py`, `.js` | Frames to the page and input from it, and whether anyone is looking |
| `printed.py` | What the user's functions print |
"""
