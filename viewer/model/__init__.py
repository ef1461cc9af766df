"""What the viewer knows and does, free of any GUI library."""
