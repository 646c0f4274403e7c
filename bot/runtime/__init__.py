"""Runs a bot: the service, the store, actions and metrics."""
