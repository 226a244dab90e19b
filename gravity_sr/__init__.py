"""Marine gravity grids at 15 arc-seconds from satellite altimetry and ship tracks."""
