"""Reads a bot's files as people save them."""
