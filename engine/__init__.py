"""Rules, files and the universes that step them. Nothing here draws."""
