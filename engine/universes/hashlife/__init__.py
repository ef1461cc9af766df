"""The unbounded plane as a memoised quadtree: Gosper's HashLife.

Equal squares are stored once. Each remembers its result, the middle half of it some generations
on, which it works out from the results of smaller squares. A pattern that repeats itself in space
or time thus costs little, and a square of side 2**n can jump 2**(n-2) generations at once.
"""

from lifescope.engine.universes.hashlife.hashlife import BEYOND_REACH, HashLife

__all__ = ["BEYOND_REACH", "HashLife"]
