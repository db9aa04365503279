"""The taxonomy: business domains, and the cells that serve them."""

import polars as pl

from novuslens_pipeline.drafts.claims import ClaimsDraft, claims, entries, number_as_text
from novuslens_pipeline.drafts.contract import IngestContext, Input, Submission
from novuslens_pipeline.model import vocabulary as v
from novuslens_pipeline.validation.fields import (
    OWNER,
    PROVENANCE,
    RECOVERY_POINT,
    RECOVERY_TARGET,
    Field,
    Kind,
    TableSpec,
)

_SERVING = (
    Field("cell", Kind.ID, "A cell.", required=True, headers=("cell id",)),
    Field("essential", Kind.SWITCH, "`false` if the domain runs on without it."),
)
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
        Field(
            "cells",
            Kind.LIST,
            "The cells that serve it: ids, or `{cell, essential}`.",
            headers=("cell", "cell id", "services"),
            entries=TableSpec("cells", _SERVING),
        ),
        Field(v.CRITICAL, Kind.SWITCH, "Whether it is an important business service."),
        OWNER,
        Field(v.TOLERANCE, Kind.HOURS, "The longest outage that can be borne.", least=0),
        RECOVERY_TARGET,
        RECOVERY_POINT,
    ),
)


def _draft(submission: Submission, ingest: IngestContext) -> ClaimsDraft:
    domains = submission.tables["domains"]
    rows, served = domains.rows, entries(domains, "cells", "domain_id")
    parts = [
        claims(rows, "domain_id", v.DOMAIN_NAME, pl.col("name")),
        *(
            claims(rows, "domain_id", v.OF_A_DOMAIN[name], number_as_text(name))
            for name in (v.TARGET, v.TOLERANCE, v.RECOVERY_POINT)
        ),
        claims(rows, "domain_id", v.DOMAIN_CRITICAL, pl.col(v.CRITICAL)),
        claims(rows, "domain_id", v.DOMAIN_OWNER, pl.col(v.OWNER)),
        claims(served, "cell", v.DOMAIN, pl.lit(v.HOLDS), pl.col("subject")),
        claims(served, "cell", v.SERVES_ESSENTIALLY, pl.col("essential"), pl.col("subject")),
    ]
    return ClaimsDraft.of(parts, "domain", v.DOMAIN_NAME, ingest.org)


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
