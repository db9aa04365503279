"""The estate: services, suppliers, and the accounts that group them."""

from typing import Any

import polars as pl

from novuslens_pipeline.drafts.claims import ClaimsDraft, cell_claims, claims, number_as_text
from novuslens_pipeline.drafts.contract import IngestContext, Input, Submission
from novuslens_pipeline.formats.table import Content
from novuslens_pipeline.inputs.estate.status import reported_retired
from novuslens_pipeline.model import vocabulary as v
from novuslens_pipeline.validation.coercion import ParseContext
from novuslens_pipeline.validation.fields import (
    ALIASES,
    DEPENDS_ON,
    OWNER,
    PROVENANCE,
    RECOVERY_POINT,
    RECOVERY_TARGET,
    Field,
    Kind,
    TableSpec,
)
from novuslens_pipeline.validation.headers import every_header_for
from novuslens_pipeline.validation.note import Note

_FACTS = ("country", "substitutability", "exit_plan")
CLOSE_RETIRED = Field(
    "close_retired", Kind.SWITCH, "Close the cells that it calls retired, on your word."
)
RESOURCES = TableSpec(
    "resources",
    (
        Field(
            "id",
            Kind.OWN_ID,
            "Its id on the map.",
            required=True,
            headers=("resource id", "service id", "supplier id", "asset id", "ci id", "key"),
        ),
        Field(
            "kind",
            Kind.CHOICE,
            "Default: service. An account groups services and is not a cell.",
            choices=("service", "supplier", "account", "process", "site", "contract"),
        ),
        Field(
            "name",
            Kind.TEXT,
            "What it is called. Default: its id.",
            headers=("resource name", "service name", "supplier name", "display name"),
        ),
        OWNER,
        Field("account", Kind.ID, "The account that it runs in.", headers=("account id",)),
        DEPENDS_ON,
        ALIASES,
        RECOVERY_TARGET,
        RECOVERY_POINT,
        Field("status", Kind.TEXT, "In the export's own word. A retired one asks for a decision."),
        Field("country", Kind.TEXT, "Where it is based."),
        Field("substitutability", Kind.TEXT, "How easily it could be replaced."),
        Field("exit_plan", Kind.TEXT, "Whether there is a plan for leaving it."),
    ),
)


def _arrange(
    spec: TableSpec, content: Content, top: dict[str, Any], parsing: ParseContext
) -> tuple[Content, list[Note]]:
    resources = content.tables[spec.name]
    ids = every_header_for(spec.fields[0], resources, parsing.options.columns)
    return content, reported_retired(resources, ids[0]) if ids else []


def _draft(submission: Submission, ingest: IngestContext) -> ClaimsDraft:
    resources = submission.tables["resources"]
    facts = cell_claims(resources, "id", (v.NAME, v.OWNER, v.ACCOUNT, *_FACTS))
    for name in (v.TARGET, v.RECOVERY_POINT):
        facts.append(claims(resources.rows, "id", name, number_as_text(name)))
    kinds = claims(resources.rows, "id", v.KIND, pl.col("kind"))
    return ClaimsDraft.of([*facts, kinds], "resource", org=ingest.org)


ESTATE = Input(
    name="estate",
    about="Services and suppliers, their owners, and what they rely on.",
    voice="export",
    fields=(*PROVENANCE, CLOSE_RETIRED),
    tables=(RESOURCES,),
    draft=_draft,
    arrange=_arrange,
    rerun=(
        ("A resource is new", "It lands"),
        ("A field has a new value", "It updates"),
        ("A resource, field or dependency is left out", "It stays: nothing is ever removed"),
        ("A status column calls it retired", "It stays active, and the summary names it"),
        ("`owner` is `null` (`-` in a table)", "This source's earlier owner is cleared"),
    ),
    example={
        "resources": [
            {
                "id": "filing-gateway",
                "name": "Filing Gateway",
                "owner": "customs",
                "depends_on": ["broker-link"],
            },
            {"id": "broker-link", "kind": "supplier", "name": "Broker Link", "owner": "customs"},
        ]
    },
)
