"""Patterns from bytes and back.

    reading.py     from bytes or text to a pattern; recognise.py tells its format by the content
    unwrap.py      first takes it out of code fences, quotes and the like
    rule_mentions.py  finds a rule in the prose round a pattern; cautions.py tells of doubts
    writing.py     from a pattern to a file, in the format that the name ends in
    catalogue.py   the table of formats, each of which has a file or two of its own
    source.py      the text as the readers see it; tokens.py decodes runs of cells for them
    notes.py       a pattern's name, author and comments, gathered and written
    embedded.py    the definition of its rule, where that is a table
    archive.py     zips
    picture.py     PNG and its like
    arrays.py      users' arrays; npy.py, npz.py and geotiff.py are the files that hold one
    sidecars.py    the files beside a GeoTIFF that a save makes stale
    origin.py      what a file held when it was read
    plain_data.py  a pattern as dicts and arrays, for recovery files and for pickles.py

Nothing here keeps state between calls, so any thread may read or write.
"""

from lifescope.engine.formats.reading import read, read_text
from lifescope.engine.formats.source import ReadContext
from lifescope.engine.formats.unwrap import is_only_a_rule
from lifescope.engine.formats.writing import (
    as_rle,
    caveat,
    check_savable,
    left_out,
    safe_suffixes,
    save,
)

__all__ = [
    "ReadContext",
    "as_rle",
    "caveat",
    "check_savable",
    "is_only_a_rule",
    "left_out",
    "read",
    "read_text",
    "safe_suffixes",
    "save",
]
