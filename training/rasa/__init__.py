"""Converts a Rasa 3 project into a bot folder."""
