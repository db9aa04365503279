"""A correction's `replacement`, checked as the whole record that it would make."""

from datetime import datetime
from typing import Any

import msgspec

from novuslens_pipeline.base.errors import Refusal
from novuslens_pipeline.drafts.claimed_people import refers_to_a_user
from novuslens_pipeline.drafts.contract import IngestContext
from novuslens_pipeline.drafts.statements import LINKS, statement_claims, statements_table
from novuslens_pipeline.formats.table import ROW, table_of
from novuslens_pipeline.formats.values import scrubbed
from novuslens_pipeline.inputs.telemetry import RECORDS, log_columns
from novuslens_pipeline.model import vocabulary as v
from novuslens_pipeline.model.records import CODECS
from novuslens_pipeline.model.vocabulary import DEPENDS_ON, HOLDS, OWNER
from novuslens_pipeline.validation.checks import check_table
from novuslens_pipeline.validation.coercion import names_a_person
from novuslens_pipeline.validation.fields import LINK_FIELDS, TableSpec

Record = dict[str, Any]
_CLAIM = statements_table("claims", required=True)
_OF_A_DOMAIN = {stored: name for name, stored in v.OF_A_DOMAIN.items()}


def _checked(spec: TableSpec, held: Record, replacement: Record, ingest: IngestContext) -> Any:
    if not replacement or replacement.keys() - held.keys():
        raise Refusal(
            "it is empty, or has a field that this record lacks",
            f"Use these: {', '.join(held)}; or leave it out, to withdraw the record",
        )
    whole = {
        name: value.isoformat() if isinstance(value, datetime) else value
        for name, value in (held | replacement).items()
    }
    checked = check_table(spec, table_of([whole]), ingest.parsing, {})
    if checked.faults:
        raise Refusal.of(checked.faults)
    return checked.rows


def telemetry_changes(
    record: Record, replacement: Record, source: str, ingest: IngestContext
) -> Record:
    """The log columns that the replacement changes in a telemetry record."""
    columns = CODECS[record["kind"]].columns
    if replacement.get("kind", record["kind"]) != record["kind"]:
        raise Refusal("a record's kind cannot change", "Withdraw it, and send another")
    # The case is held only as a hash, so a stand-in goes through the check.
    held = {name: record.get(column, "case") for name, column in columns.items()}
    held |= {"kind": record["kind"], "id": record["key"]}
    checked = _checked(RECORDS, held, replacement, ingest)
    if scrubbed(checked["id"]).item() != record["key"]:
        raise Refusal("a record's id cannot change", "Withdraw it, and send another")
    made = log_columns(checked, source, ingest)
    changed = [columns[name] for name in replacement if name in columns]
    if "link" in changed:
        changed = [*(column for column in changed if column != "link"), "link_high", "link_low"]
    return {column: made[column].item() for column in changed}


def _as(attribute: str, changes: Record | None) -> list[Record | None]:
    return [changes and changes | {"attribute": attribute}]


def claim_changes(
    record: Record, attributes: list[Record], replacement: Record, ingest: IngestContext
) -> list[Record | None]:
    """The new columns of a claim, then of its link's `attributes`. None withdraws one."""
    attribute = record["attribute"]
    if attribute in LINK_FIELDS:
        name = LINK_FIELDS[attribute].name
        if replacement.keys() not in ({name}, {"value"}):
            raise Refusal(f"only its {name} can change", "Correct the link's own record")
        link = record | {"attribute": DEPENDS_ON, "value": HOLDS}
        [value] = replacement.values()
        return claim_changes(link, [record], {name: value}, ingest)[1:]
    if attribute == v.SERVES_ESSENTIALLY:
        link = record | {"attribute": ":essential"}
        return _as(attribute, claim_changes(link, [], replacement, ingest)[0])
    if name := _OF_A_DOMAIN.get(attribute, ""):
        if replacement.keys() not in ({name}, {"value"}):
            raise Refusal(f"only its {name} can change", "Send its export again")
        stated = record | {"attribute": name}
        return _as(attribute, claim_changes(stated, [], replacement, ingest)[0])
    if attribute.startswith(":"):
        raise Refusal("this record can be withdrawn, but not changed", "Send its export again")
    is_link = attribute in LINKS
    held = {
        "cell": record["cell"],
        "attribute": attribute,
        "value": record["other"] if is_link else record["value"],
        "quote": record["detail"],
        "weight": record["number"],
        "holds": record["value"] if is_link else None,
    }
    if attribute == DEPENDS_ON:
        added = msgspec.json.decode(record["key"] or "{}")
        stated = added | {each["attribute"]: each["value"] for each in attributes}
        held |= {f.name: stated.get(name) for name, f in LINK_FIELDS.items() if name != v.WEIGHT}
    replacement = {"value" if k == attribute else k: value for k, value in replacement.items()}
    made = statement_claims(_checked(_CLAIM, held, replacement, ingest))
    if made["attribute"][0] == OWNER and names_a_person(made["value"])[0]:
        raise Refusal("the owner is a person", "Name their team")
    if made.filter(refers_to_a_user()).height:
        raise Refusal("it refers to a person", "Name their team")
    # Every column, so that a withdrawn claim comes back exactly as it was checked here.
    own, *others = made.drop(ROW).to_dicts()
    by_attribute = {each["attribute"]: each for each in others}
    changed = [by_attribute.pop(each["attribute"], None) for each in attributes]
    # What the link was sent without has no record to amend, so the link's own record carries it.
    if by_attribute or record["key"]:
        carried = {name: each["value"] for name, each in by_attribute.items()}
        own["key"] = msgspec.json.encode(carried).decode() if carried else None
    return [own, *changed]
