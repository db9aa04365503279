"""A business impact analysis."""
