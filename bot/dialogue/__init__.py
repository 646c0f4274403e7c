"""The state of a conversation, and what to do next. Nothing here runs a model."""
