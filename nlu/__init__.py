"""Text in, one typed analysis out."""
