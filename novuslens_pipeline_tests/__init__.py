import os

# Tests' tables are tiny and their workers fill the cores, so a pool of threads only adds waiting.
os.environ.setdefault("POLARS_MAX_THREADS", "1")
