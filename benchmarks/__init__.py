"""Measures lifescope beside its peers. Run `.venv/bin/python -m benchmarks [SECTION ...]`.

Read `__main__.py` first. Each section is a module whose `rows()` yields the rows of one table.
`table.py` has the rows and the timing, `peers.py` runs the other programs, and `probes.py` takes
measurements inside a real window.
"""
