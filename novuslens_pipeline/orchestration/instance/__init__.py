"""The Dagster instance. Only this package touches Dagster's private modules."""
