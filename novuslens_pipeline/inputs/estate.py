"""The estate: services, suppliers, and the accounts that group them."""

import polars as pl

from novuslens_pipeline.inputs.claims import ClaimsDraft, cell_claims, claims
from novuslens_pipeline.inputs.contract import Input, Sending, Submission
from novuslens_pipeline.inputs.fields import (
    ALIASES,
    DEPENDS_ON,
    OWNER,
    PROVENANCE,
    Field,
    Kind,
    TableSpec,
)
from novuslens_pipeline.twin import vocabulary as v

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
            choices=("service", "supplier", "account"),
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
    ),
)


def _draft(submission: Submission, sending: Sending) -> ClaimsDraft:
    resources = submission.tables["resources"]
    facts = cell_claims(resources, "id", (v.NAME, v.OWNER, v.ACCOUNT))
    return ClaimsDraft.of(
        [*facts, claims(resources.rows, "id", v.KIND, pl.col("kind"))], "resource"
    )


ESTATE = Input(
    name="estate",
    about="Services and suppliers, their owners, and what they rely on.",
    voice="export",
    fields=PROVENANCE,
    tables=(RESOURCES,),
    draft=_draft,
    rerun=(
        ("A resource is new", "It lands"),
        ("A field has a new value", "It updates"),
        ("A resource, field or dependency is left out", "It stays: nothing is ever removed"),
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
