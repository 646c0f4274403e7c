"""Reading content, building bots and training models."""
