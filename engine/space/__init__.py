"""Where cells lie: rectangles, edges, map coordinates, and placing a pattern on a grid."""
