"""The ways out of an error, as options of the command line."""

from lifescope.engine.system.errors import Advice

AS_OPTIONS = {
    Advice.MORE_MEMORY: "raise --memory",
    Advice.GIVE_SIZE: "give --size",
    Advice.SMALLER_SIZE: "try a smaller --size",
    Advice.LARGER_SIZE_OR_PLANE: "give a larger --size, or --edges open",
    Advice.NO_SIZE_OR_DEAD_EDGES: "drop --size, or use --edges dead",
    Advice.SQUARE_OR_OTHER_EDGES: "give one number as the size, or --edges",
    Advice.USE_PLANE: "try --edges open",
    Advice.USE_AUTO: "use --engine auto",
    Advice.USE_CPU: "--engine numba needs no GPU",
    Advice.USE_HASHLIFE: "use --engine hashlife",
    Advice.KNOWN_PATTERN: "`lifescope list` shows the names",
    Advice.GIVE_AS_RULE: "give it to --rule, beside a pattern or --soup",
}
