"""Stopping each kind of write at every point. docs/storage.md describes the method."""
