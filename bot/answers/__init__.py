"""Writing replies with a generator, checking them, and the writers that stand in for it."""
