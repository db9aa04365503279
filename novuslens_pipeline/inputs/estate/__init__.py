"""The estate."""
