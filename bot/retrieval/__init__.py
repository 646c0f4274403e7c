"""Finds what could answer a question, and judges whether it does."""
