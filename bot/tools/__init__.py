"""Translation, and summaries of conversations."""
