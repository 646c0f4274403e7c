"""Converts a Rasa 2 or 3 project into a bot folder."""
