"""What each open world has of its own. `document.py` puts it together.

    the window's thread                      its worker's thread
    Document, Player, Editor  ── a job ──►   LiveWorld: Automaton, Timeline, PopulationLog
                              ◄── a Report, and the job's answer ──

Nothing crosses but those, which are immutable. Nothing here knows of dialogs or other documents.
"""
