"""Recipes that rebuild the stock weights from public data."""
