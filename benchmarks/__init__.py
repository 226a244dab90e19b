"""Experiments and speed measurements: `python -m benchmarks NAME [--full]`."""
