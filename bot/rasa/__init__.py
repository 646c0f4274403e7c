"""All that knows of Rasa at serving time."""
