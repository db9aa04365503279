"""Incident lists."""
