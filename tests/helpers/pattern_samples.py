"""A small pattern in each text format."""

GLIDER = dict.fromkeys([(1, 0), (2, 1), (0, 2), (1, 2), (2, 2)], 1)
"""The state of each live cell of a glider, by its (x, y)."""
SAMPLES = {
    "rle": "#CXRLE Pos=-5,7 Gen=12\n#N Pair\n#C Two things.\n"
    "x = 15, y = 5, rule = B36/S23\nbo$2bo$\n3o2$12b3o!\n",
    "bounded": "x = 3, y = 3, rule = B3/S23:T10,8\nbo$2bo$3o!\n",
    "headerless": "bo$2bo$\n3o!\n",
    "cells": "!Name: Pair\n!Two things.\n.O.\n..O\nOOO\n\n...OO\n",
    "picture": ".O.\n..O\nOOO\n",
    "1.05": "#Life 1.05\n#D Two things.\n#R 23/36\n#P -1 -1\n.*.\n..*\n***\n#P 9 9\n***\n",
    "1.06": "#Life 1.06\n0 -1\n1 0\n-1 1\n0 1\n1 1\n",
    "mcell": "#MCell 4.20\n#GAME Generations\n#RULE 345/2/4\n"
    "#BOARD 20x20\n#WRAP 1\n#D Ship\n#L 2A$2B$\n#L 2C\n",
    "macrocell": "[M2] (golly 3.3)\n#R B36/S23\n#G 5\n"
    ".*$..*$***$\n$$**$**$\n4 1 0 2 1\n5 0 3 3 0\n",
    "apgcode": "xq4_153\n",
    "csv": "a,b,c\n0,1,0\n0,0,1\n1,1,1\n",
    "numbers": "0 1 0\n0 0 1\n1 1 1\n",
    "digits": "010\n001\n111\n",
    "hashes": ".#.\n..#\n###\n",
    "dashes": "-x-\n--x\nxxx\n",
}
"""The text of a small pattern in each format, or variant of one. A new format adds its own."""
