"""The soup search, which runs random soups until they settle and counts the objects they leave.

The soups are those of apgsearch, the standard search program, so results can be compared with its
database, Catagolue. Read coordinator.py first.

    coordinator.py  `search` and `Search`, which give batches of soups to workers and add them up
    batches.py      runs one batch on a worker: most soups in fast/, and hard ones by a census
    fast/           the compiled code that runs and counts ordinary soups
    findings.py     the settings of a search, its running totals, and the public `Findings`
    soups.py        makes a soup's cells from its ID and its symmetry
    search_file.py  saves a search as JSON, and resumes it

The executors are in engine/system/. Only workers load LLVM. The thread that runs a search adds up
their results, and otherwise waits.
"""
