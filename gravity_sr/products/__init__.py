"""The grids and text that a run writes for its user."""
