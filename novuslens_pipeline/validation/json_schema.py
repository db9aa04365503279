"""An input as a JSON Schema, for editors and for the programs that write its files."""

from typing import Any

from novuslens_pipeline.drafts.contract import Input
from novuslens_pipeline.validation.fields import Field, Kind

Schema = dict[str, Any]
_TYPES = {
    Kind.NUMBER: ["number"],
    Kind.SWITCH: ["boolean"],
    Kind.TIME: ["string"],
    Kind.CHOICE: ["string"],
    Kind.LIST: ["array"],
}


def _field(described: Field) -> Schema:
    schema: Schema = {"description": described.about}
    optional = [] if described.required else ["null"]
    if described.kind is not Kind.ANY:
        schema["type"] = _TYPES.get(described.kind, ["string", "number"]) + optional
    if described.choices:
        schema["enum"] = [*described.choices, *(None for _ in optional)]
    if described.above is not None:
        schema["exclusiveMinimum"] = described.above
    if described.least is not None:
        schema["minimum"] = described.least
    if described.entries:
        entry = described.entries.fields
        schema["items"] = {"anyOf": [_field(entry[0]), *([_object(entry)] if entry[1:] else [])]}
    return schema


def _object(fields: tuple[Field, ...]) -> Schema:
    return {
        "type": "object",
        "properties": {described.name: _field(described) for described in fields},
        "required": [described.name for described in fields if described.required],
    }


def json_schema(described: Input) -> Schema:
    schema = _object(described.fields)
    for table in described.tables:
        schema["properties"][table.name] = {"type": "array", "items": _object(table.fields)}
        schema["required"] += [table.name] if table.required else []
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": described.name,
        "description": described.about,
        **schema,
    }
