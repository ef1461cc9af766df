"""The soup search: apgsearch's soups, run until they settle, and a count of what they leave.

soups.py   a soup's cells, from its ID and its symmetry
"""
