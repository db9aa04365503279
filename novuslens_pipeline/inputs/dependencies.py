"""Dependencies as people keep them: one link to a row."""

import polars as pl

from novuslens_pipeline.drafts.claims import ClaimsDraft, claims, link_attribute_claims
from novuslens_pipeline.drafts.contract import IngestContext, Input, Submission
from novuslens_pipeline.model import vocabulary as v
from novuslens_pipeline.validation.fields import LINK_FIELDS, PROVENANCE, Field, Kind, TableSpec

LINKS = TableSpec(
    "links",
    (
        Field("from", Kind.ID, "The cell that relies on the other.", required=True),
        Field("to", Kind.ID, "The cell that it relies on.", required=True),
        *LINK_FIELDS.values(),
    ),
)


def _draft(submission: Submission, ingest: IngestContext) -> ClaimsDraft:
    links = submission.tables["links"].rows
    parts = [
        claims(links, "from", v.DEPENDS_ON, pl.lit(v.HOLDS), pl.col("to"), pl.col("weight")),
        *link_attribute_claims(links, "from", "to"),
    ]
    return ClaimsDraft.of(parts, "link", None, ingest.org)


DEPENDENCIES = Input(
    name="dependencies",
    about="What relies on what, a link to a row, with alternatives and failover times.",
    voice="export",
    fields=PROVENANCE,
    tables=(LINKS,),
    draft=_draft,
    rerun=(
        ("A link is new", "It lands"),
        ("A field has a new value", "It updates"),
        ("A link or a field is left out", "It stays: nothing is ever removed"),
    ),
    example={
        "links": [
            {"from": "customs", "to": "filing-gateway"},
            {"from": "filing-gateway", "to": "broker-link", "essential": True},
        ]
    },
)
