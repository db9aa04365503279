"""Taking a file in, by whichever way it came: one code path, with no Dagster in it."""
