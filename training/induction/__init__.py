"""Learns word senses, categories and a link grammar from raw sentences."""
