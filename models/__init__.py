"""Networks and count models that know nothing of chat."""
