"""Screenshots and films.

    film.py          `Film`: what is asked for, and all that can be refused before any work
    shots.py         which generations a film shows, and where it looks
    model_shots.py   the same for a simulation or an array
    pictures.py      draws those with the window's own scene, on a canvas with no display
    easel.py         that canvas
    remote_easel.py  the same in a child process, where a GPU may be lost
    encoders.py      from pictures to PNG, GIF or MP4
    from_window.py   the window's dialogs for all this
    film_child.py    the process that makes a film for the window, and orders.py what it is sent

pygfx draws on one thread only. A script or a command draws on its own, unless the adapter is a
card, and the window takes screenshots on its own. A film would hold the window up, so it is made by
another process.
"""
