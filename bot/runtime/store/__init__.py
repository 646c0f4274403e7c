"""Conversations on disk: SQLite for one server, PostgreSQL for many."""
