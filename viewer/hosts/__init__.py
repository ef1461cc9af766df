"""Where the viewer is shown: a desktop window, or a notebook's cell.

`protocol.py` says what each must give, and `launch.py` picks one. They run on the window's thread,
which is the one that called `show`. The desktop has `icon.py`, and the system's file dialogs in
`pickers.py`.
"""
