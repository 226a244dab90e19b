"""Simulated sea floor: examples to train on and, apart from them, an ocean to test on."""
