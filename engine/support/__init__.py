"""Plumbing that knows nothing of cells: files, memory, signals and typed numbers."""
