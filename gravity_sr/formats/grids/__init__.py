"""Readers of grids."""
