"""Skills with slots: reading values from a message, checking them, and steering the form."""
