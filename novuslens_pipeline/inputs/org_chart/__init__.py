"""The org chart."""
