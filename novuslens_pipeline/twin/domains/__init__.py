"""For each domain: what it relies on, what would stop it, and whether it would be back in time."""
