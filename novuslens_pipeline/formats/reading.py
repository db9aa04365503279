"""The ways in for inputs and importers: a file as content, as a table, or as documents."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from novuslens_pipeline.base.errors import Refusal
from novuslens_pipeline.formats.delimited import delimited_table
from novuslens_pipeline.formats.json_text import decode_json, json_content
from novuslens_pipeline.formats.options import Options
from novuslens_pipeline.formats.source import read_utf8
from novuslens_pipeline.formats.table import Content, Table
from novuslens_pipeline.formats.yaml_text import yaml_documents


def read_content(path: Path, options: Options, tables: Sequence[str]) -> Content:
    """One of our own inputs. `tables` names its lists, the main one first."""
    data = read_utf8(path)
    if not re.match(rb"\s*\{", data):
        raise Refusal("it is not a JSON object", f'Send {{"{tables[0]}": [...]}}')
    return json_content(data, tables)


def read_table(path: Path, options: Options) -> Table:
    return delimited_table(read_utf8(path))


def read_documents(path: Path, options: Options) -> list[Any]:
    """Another tool's JSON or YAML, as plain values."""
    data = read_utf8(path)
    return [decode_json(data)] if path.suffix.lower() == ".json" else yaml_documents(data)
