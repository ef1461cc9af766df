"""Rules that are given case by case: Golly's `.rule` files, and Python functions.

    functions.py, von_neumann.py ──────────────┐                ┌─► gates.py       a small circuit,
    @TREE  ──► tree.py ────────────────────────┼─► diagram.py ──┴─► ../lookup.py   or else tables
    @TABLE ──► transitions.py ─┬► matching.py ─┘                          ▲
               symmetries.py   └► scan.py, if that takes too long ────────┘

    rule.py        the rule that holds a diagram
    rule_file.py   a file's sections
    finding.py     the places where a rule is sought by its name
    built_in/      the files that come with lifescope

A rule is made on the thread that opens its world, and never changes.
"""

from lifescope.engine.rules.tables.table_rule import TableRule

__all__ = ["TableRule"]
