"""Acts on the installation itself: organisations, backups and restores."""
