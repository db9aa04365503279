"""NovusLens keeps a twin of an organisation, from files that the organisation already has."""

import os

__version__ = "0.1.0"

# polars reads these once, on import. It holds clear ids until they are sealed, so it may not spill.
os.environ["POLARS_OOC_MEMORY_BUDGET_MB"] = str(2**30)
os.environ["POLARS_OOC_DISK_BUDGET_MB"] = "0"
