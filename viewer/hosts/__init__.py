"""Where the viewer is shown: a desktop window, or a notebook's cell."""
