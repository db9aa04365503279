"""The people export."""
