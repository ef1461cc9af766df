"""What the whole window has one of. `workspace.py` puts it together.

    tabs.py            the open documents, and those that can be reopened
    layout.py          which of them are in sight, and where
    side_by_side.py    several documents under one camera, on the clock of shared_clock.py
    loader.py          makes a document in the background, and gives it a tab
    opening.py         the commands that ask for one; recovering.py does so for lost edits
    saving.py          the questions that saving asks; closing.py, those that closing does
    building.py        the commands for editing that need a question, the view or the clock
    array_saving.py    saves what a simulation shows
    library/           the patterns that the library panel lists, and its search
    notices.py         what is being said, and which of dialogs.py is being asked
    system_dialogs.py  hands the choice of a file to the system's own dialog
    rule_switches.py   a rule as switches, for its panel
    searching.py       the soup search, which runs behind all the tabs
    wording.py         what the panels say of an identity, a census and an apgcode

It runs on the window's thread, except that the loader, the library and the search have their own.
Nothing here uses a GUI library, so tests drive it directly.
"""
