"""Reads a message: its acts, its values and the questions in it."""
