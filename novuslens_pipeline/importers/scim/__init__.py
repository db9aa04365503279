"""SCIM directories."""
