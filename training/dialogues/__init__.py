"""Learning from past conversations, without passing on what one customer was told."""
