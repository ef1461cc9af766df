"""What the user sees and presses round the cells: panels, actions and controls."""
