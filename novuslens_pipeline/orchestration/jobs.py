"""The named jobs. Each run of one is for one organisation."""

from typing import TYPE_CHECKING

import dagster as dg

from novuslens_pipeline.orchestration.resources import OURS_TAG

if TYPE_CHECKING:
    from novuslens_pipeline.orchestration.instance.types import AssetJob

_CHAIN = dg.AssetSelection.checks(dg.AssetCheckKey(dg.AssetKey("canonical_log"), "chain_verifies"))

PASS_JOB = dg.define_asset_job(
    "novuslens_pass",
    dg.AssetSelection.groups("twin") - _CHAIN,
    description="Builds the map from the log, and publishes it.",
    run_tags={OURS_TAG: "pass"},
)
VERIFY_JOB = dg.define_asset_job(
    "novuslens_verify",
    # Dagster gives no partitions to a job of checks alone.
    dg.AssetSelection.assets("canonical_log"),
    description="Checks the hash chain against every record in the log.",
    run_tags={OURS_TAG: "verify"},
)


def take_job(asset: str) -> "AssetJob":
    """An input's job. It leaves out the pass: a refused file would mark the whole map as failed."""
    return dg.define_asset_job(
        f"take_{asset}",
        dg.AssetSelection.assets(asset),
        description="Checks a file and appends it to the log.",
        run_tags={OURS_TAG: "folder"},
    )
