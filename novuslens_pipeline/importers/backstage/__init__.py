"""Backstage catalogs."""
