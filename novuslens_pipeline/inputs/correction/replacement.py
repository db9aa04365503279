"""A correction's `replacement`, checked as the whole record that it would make."""

from datetime import datetime
from typing import Any

from novuslens_pipeline.base.errors import Refusal
from novuslens_pipeline.drafts.claimed_people import refers_to_a_user
from novuslens_pipeline.drafts.contract import IngestContext
from novuslens_pipeline.drafts.statements import LINKS, statement_claims, statements_table
from novuslens_pipeline.formats.table import table_of
from novuslens_pipeline.formats.values import scrubbed
from novuslens_pipeline.inputs.telemetry import RECORDS, log_columns
from novuslens_pipeline.model.records import CODECS
from novuslens_pipeline.model.vocabulary import OWNER
from novuslens_pipeline.validation.checks import check_table
from novuslens_pipeline.validation.coercion import names_a_person
from novuslens_pipeline.validation.fields import TableSpec

Record = dict[str, Any]
_CLAIM = statements_table("claims", required=True)


def _checked(spec: TableSpec, held: Record, replacement: Record, sending: IngestContext) -> Any:
    if not replacement or replacement.keys() - held.keys():
        raise Refusal(
            "it is empty, or has a field that this record lacks",
            f"Use these: {', '.join(held)}; or leave it out, to withdraw the record",
        )
    whole = {
        name: value.isoformat() if isinstance(value, datetime) else value
        for name, value in (held | replacement).items()
    }
    checked = check_table(spec, table_of([whole]), sending.reading, {})
    if checked.faults:
        raise Refusal.of(checked.faults)
    return checked.rows


def telemetry_changes(
    record: Record, replacement: Record, source: str, sending: IngestContext
) -> Record:
    columns = CODECS[record["kind"]].columns
    if replacement.get("kind", record["kind"]) != record["kind"]:
        raise Refusal("a record's kind cannot change", "Withdraw it, and send another")
    # The case is held only as a hash, so a stand-in goes through the check.
    held = {name: record.get(column, "case") for name, column in columns.items()}
    held |= {"kind": record["kind"], "id": record["key"]}
    checked = _checked(RECORDS, held, replacement, sending)
    if scrubbed(checked["id"]).item() != record["key"]:
        raise Refusal("a record's id cannot change", "Withdraw it, and send another")
    made = log_columns(checked, source, sending)
    changed = [columns[name] for name in replacement if name in columns]
    if "link" in changed:
        changed = [*(column for column in changed if column != "link"), "link_high", "link_low"]
    return {column: made[column].item() for column in changed}


def claim_changes(record: Record, replacement: Record, sending: IngestContext) -> Record:
    attribute = record["attribute"]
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
    replacement = {"value" if k == attribute else k: value for k, value in replacement.items()}
    made = statement_claims(_checked(_CLAIM, held, replacement, sending))
    if made["attribute"].item() == OWNER and names_a_person(made["value"]).item():
        raise Refusal("the owner is a person", "Name their team")
    if made.filter(refers_to_a_user()).height:
        raise Refusal("it refers to a person", "Name their team")
    # All of it: a withdrawn claim is checked as it was sent, and must come back as it was checked.
    return made.select("cell", "attribute", "other", "value", "number", "detail").to_dicts()[0]
