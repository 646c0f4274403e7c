"""What the studio does to a bot's plain files."""
