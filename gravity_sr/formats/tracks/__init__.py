"""Readers of ship tracks."""
