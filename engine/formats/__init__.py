"""Patterns from bytes and back.

Each format has a file. `reading.py` and `recognise.py` pick one by content, and `writing.py` by a
file's name. `origin.py` records what a file held when it was read.
"""

from lifescope.engine.formats.reading import read, read_text
from lifescope.engine.formats.source import Context
from lifescope.engine.formats.writing import as_rle, caveat, check_savable, left_out, save

__all__ = ["Context", "as_rle", "caveat", "check_savable", "left_out", "read", "read_text", "save"]
