"""What each open world has of its own. `document.py` puts it together.

    the window's thread                      its worker's thread
    Document, its Editor ── a job ──►   LiveWorld: Automaton, Timeline, PopulationLog
                              ◄── a Report, and the job's answer ──

The editor's jobs are in `edit_jobs.py`, `carrying.py` (moving a selection) and `paste.py`.
`study.py` identifies or counts a copy on a third thread, and `census_tour.py` visits the objects.
A `Document` has a `Painter` and a `LiveSimulation` in those places.

Nothing crosses but those, which are immutable. Nothing here knows of dialogs or other documents.

A world's past, in memory and on disk.

`timeline.py` goes back and undoes, with `changes.py` and `snapshots.py`; only a document's worker
touches those. `autosave.py` keeps unsaved edits on disk from a thread of its own, in the format of
`recovery.py`. A simulation has `model_past.py` and `measure_log.py` instead.
"""
