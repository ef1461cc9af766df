"""What the library panel shows: the built-in patterns, and those in the user's folders.

folders ─► indexer ─► Catalogue ─► search or tree ─► rows ─► the panel
            │   └─► cache
            └─► reader's process ─► Facts

library.py     the query, the rows and the cursor, on the window's thread
entries.py     a pattern in the library, and the facts that are known of it
tree.py        the rows: folders that open and close, and what is set apart
search.py      the words of all entries, and how matches are ranked
indexer.py     the thread that walks the folders, and has new or changed files read
reader.py      the process that reads them
describing.py  from a file to its facts; miniature.py has its thumbnail
cache.py       keeps those facts from one launch to the next
"""

from lifescope.viewer.workspace.library.entries import AddFolderRow, Entry, Folder, Row
from lifescope.viewer.workspace.library.library import Library

__all__ = ["AddFolderRow", "Entry", "Folder", "Library", "Row"]
