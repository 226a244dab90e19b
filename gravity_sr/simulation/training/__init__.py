"""The generator of training examples. It needs only numpy and scipy."""
