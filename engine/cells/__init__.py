"""Containers for cells, 64 to a word. They know nothing of rules."""
