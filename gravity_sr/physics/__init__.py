"""EGM2008 and the gravity of relief."""
