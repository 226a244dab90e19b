"""The table of readings: its filters, levelling, crossovers and folds."""
