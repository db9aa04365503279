"""The processes behind `lens up`."""
