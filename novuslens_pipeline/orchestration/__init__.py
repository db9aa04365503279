"""Assets, checks, sensors and runs: thin, and the only importer of Dagster."""
