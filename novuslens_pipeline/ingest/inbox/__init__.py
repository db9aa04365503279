"""The watched folders."""
