"""What a bot is: its settings, skills, entries, documents and wording."""
