"""The same loads with dlt, by its fastest route: Arrow tables into DuckDB.

with_dlt.py people|telemetry FILE FOLDER
"""

import sys
from pathlib import Path

import dlt
import orjson
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv


@dlt.resource(
    write_disposition={
        "disposition": "merge",
        "strategy": "scd2",
        "row_version_column_name": "version",
    }
)
def people(path):
    if path.endswith(".json"):
        table = pa.Table.from_pylist(orjson.loads(Path(path).read_bytes())["people"])
    else:
        table = csv.read_csv(path)
    yield table.append_column("version", pc.binary_join_element_wise(*table.columns, "|"))


@dlt.resource(write_disposition="append")
def telemetry(path):
    reading = csv.ReadOptions(block_size=64 * 2**20)
    typing = csv.ConvertOptions(column_types={"id": pa.string()})
    yield from csv.open_csv(path, reading, convert_options=typing)


work, path, folder = sys.argv[1:]
pipeline = dlt.pipeline(
    "peer",
    pipelines_dir=f"{folder}/pipelines",
    destination=dlt.destinations.duckdb(f"{folder}/store.duckdb"),
    dataset_name="loaded",
)
pipeline.run({"people": people, "telemetry": telemetry}[work](path))
