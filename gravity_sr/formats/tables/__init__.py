"""Turning text, workbooks and DataFrames into named columns, for tracks and grids alike."""
