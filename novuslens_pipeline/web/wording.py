"""Findings and facts in a reader's words."""

from novuslens_pipeline.web.change_wording import (
    CHANGES_READ,
    attribute_words,
    change_sections,
    value_words,
)

__all__ = ["CHANGES_READ", "FINDING_TITLES", "attribute_words", "change_sections", "value_words"]

FINDING_TITLES = {
    "target-unsupported": "Recovery target not supported",
    "target-missed": "Recovery target missed",
    "outside-remit": "Agent outside its remit",
    "disputed-fact": "Records disagree",
    "depends-on-closed": "Relies on something closed",
    "stopped-feed": "Source has stopped",
    "slow-handoff": "Slow handoff",
    "missing-owner": "No owner",
    "undeclared-dependency": "Dependency not declared",
    "unknown-cell": "Named but not declared",
}
