"""The gravity of the sea floor's relief, as far as the satellite grid misses it."""
