"""Torch definitions. Only training and the one-off conversion import them."""
