"""The conversation: settings, state, skills, knowledge, replies and the store."""
