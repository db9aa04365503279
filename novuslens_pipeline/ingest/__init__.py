"""A file's way into the log, and what operators add to it by hand."""
