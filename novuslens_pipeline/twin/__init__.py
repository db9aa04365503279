"""Pure functions from claims and measurements to the map. No file, clock or database."""
