"""The taxonomy: business domains, and the cells that serve them."""

import polars as pl

from novuslens_pipeline.drafts.claims import ClaimsDraft, claims, entries, number_as_text
from novuslens_pipeline.drafts.contract import IngestContext, Input, Submission
from novuslens_pipeline.model import vocabulary as v
from novuslens_pipeline.validation.fields import PROVENANCE, Field, Kind, TableSpec, id_list

DOMAINS = TableSpec(
    "domains",
    (
        Field("domain_id", Kind.OWN_ID, "The domain's id.", required=True, headers=("id", "code")),
        Field(
            "name",
            Kind.TEXT,
            "What it is called.",
            required=True,
            headers=("domain name", "domain"),
        ),
        id_list("cells", "The cells that serve it.", headers=("cell", "cell id", "services")),
        Field(
            v.TARGET,
            Kind.NUMBER,
            "How soon it must be back after an outage.",
            least=0,
            headers=("rto hours", "recovery target", "rto"),
        ),
    ),
)


def _draft(submission: Submission, ingest: IngestContext) -> ClaimsDraft:
    domains = submission.tables["domains"]
    served = entries(domains, "cells", "domain_id")
    parts = [
        claims(domains.rows, "domain_id", v.DOMAIN_NAME, pl.col("name")),
        claims(domains.rows, "domain_id", v.DOMAIN_TARGET, number_as_text(v.TARGET)),
        claims(served, "id", v.DOMAIN, pl.lit(v.HOLDS), pl.col("subject")),
    ]
    return ClaimsDraft.of(parts, "domain", v.DOMAIN_NAME)


TAXONOMY = Input(
    name="taxonomy",
    about="Business domains, the cells that serve each, and their recovery targets.",
    voice="export",
    fields=PROVENANCE,
    tables=(DOMAINS,),
    draft=_draft,
    rerun=(
        ("A domain or a link is new", "It is added. A cell may serve several domains"),
        ("A name or target has a new value", "It updates"),
        ("A domain or a link is left out", "It stays"),
    ),
    example={
        "domains": [
            {"domain_id": "trade", "name": "Trade", "cells": ["customs"], v.TARGET: 8},
            {"domain_id": "sales", "name": "Sales", "cells": ["bookings"]},
        ]
    },
)
