"""The window, and pictures drawn the same way."""
