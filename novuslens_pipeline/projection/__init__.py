"""From the log to the read model, and reading it."""
