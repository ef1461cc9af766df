"""Rules that are given case by case: Golly's `.rule` files, and Python functions.

Read `table_rule.py` first. Each source becomes a decision diagram, and the diagram becomes a
circuit of gates or, if that would be too large, lookup tables:

    a function ──► functions.py ─► tree.py ──────┐
    @TREE ───────► tree.py ──────────────────────┤              ┌─► a circuit
    JvN29 etc. ──► von_neumann.py ───────────────┼► diagram.py ─┤
    @TABLE ──────► transitions.py ─► matching.py ┘              └─► ../lookup.py
                        ╰─► if that takes too long, a list of transitions for ../lookup.py

    table_rule.py    `TableRule`, the rule that holds a diagram
    diagram.py       decision diagrams, and how one becomes a circuit
    rule_file.py     splits a `.rule` file into its sections
    transitions.py   parses `@TABLE`, and expands its symmetries
    matching.py      turns a table's transitions into a diagram
    tree.py          reads and writes `@TREE`
    functions.py     `make_rule`, which tabulates a Python function
    von_neumann.py   JvN29, Nobili32 and Hutton32, which have no file
    rule_folders.py  finds a rule's file by its name
    built_in/        the `.rule` files that come with lifescope

A rule is made on the thread that opens its world, and never changes afterwards.
"""

from lifescope.engine.rules.tables.table_rule import TableRule

__all__ = ["TableRule"]
