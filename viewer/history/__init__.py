"""A world's past, in memory and on disk.

`timeline.py` goes back and undoes, with `changes.py` and `snapshots.py`; only a document's worker
touches those. `autosave.py` keeps unsaved edits on disk from a thread of its own, in the format of
`recovery.py`. A simulation has `model_past.py` and `measure_log.py` instead.
"""
