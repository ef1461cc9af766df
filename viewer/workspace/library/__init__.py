"""The pattern library: the built-in patterns and those in the user's folders, as a searchable tree.

Read `library.py` first. The panel that draws the library is in `viewer/ui/`.

    folders ─► Indexer ─► Catalogue ─► Library: search results or a tree ─► the panel
               │   └─► cache
               └─► PreviewProcess ─► Metadata

    library.py    the query, the rows that it gives and the cursor, on the window's thread
    entries.py    a pattern in the library, its metadata, and the folders of the tree
    search.py     the catalogue: an index of every entry's words, and how matches are ranked
    indexer.py    the background task that scans the folders and builds catalogues
    previews.py   reads a file's metadata and thumbnail, in a child process
    cache.py      keeps that metadata from one launch to the next
"""

from lifescope.viewer.workspace.library.entries import AddFolderRow, Entry, Folder, Row
from lifescope.viewer.workspace.library.library import Library

__all__ = ["AddFolderRow", "Entry", "Folder", "Library", "Row"]
