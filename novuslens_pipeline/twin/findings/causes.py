"""Which findings have one cause, and so are shown and decided together."""

from typing import cast

from novuslens_pipeline.base.text import in_words
from novuslens_pipeline.model import vocabulary as v
from novuslens_pipeline.twin.findings.context import Detected, FindingContext, short_hash

_LOSS = "Recovery rests on {}"
# By kind: which of a finding's cells is behind it, and what to call all that it is behind.
_OF_A_CELL = {
    "outside-tolerance": (0, _LOSS),
    "false-redundancy": (0, _LOSS),
    "supplier-concentration": (0, _LOSS),
    "target-unsupported": (-1, _LOSS),
    "target-missed": (0, _LOSS),
    "outside-remit": (0, "{} acts outside its remit"),
    "depends-on-closed": (-1, "{} has closed, and is still relied on"),
    "slow-handoff": (-1, "Work waits for {}"),
    "undeclared-dependency": (0, "{} relies on more than it declares"),
}
# One piece of work mends every finding of these kinds.
_OF_A_KIND = {
    "not-in-register": "The register leaves suppliers out",
    "reported-retired": "Reported retired, and not yet closed",
    "missing-owner": "No owner is recorded",
    "unknown-cell": "Names that no export declares",
}


def common_cause(kind: str, found: Detected, context: FindingContext) -> tuple[str, str] | None:
    """The id and title of the cause that it may share with others."""
    is_breach = kind == "outside-tolerance" and cast(tuple[str], found.cause)[0] == v.BREACHED
    if is_breach and found.cells[1:]:
        # It took several outages, so no one cell is behind it.
        return None
    if kind in _OF_A_CELL and found.cells:
        place, title = _OF_A_CELL[kind]
        cell = found.cells[place]
        return short_hash(title, cell), title.format(context.name(cell))
    if kind == "missing-owner" and isinstance(found.cause, tuple) and found.cause[0]:
        owner, state = found.cause
        return short_hash("owner", owner), f"The owner {context.name(owner)} is {state}"
    if kind == "scenario-fails":
        return short_hash(kind, found.subject[0]), found.summary.partition("” fails: ")[
            0
        ] + "” fails"
    if kind == "disputed-fact" and found.disputed:
        sources = sorted(set(found.sources))
        return short_hash(found.disputed[1], sources), f"Records disagree: {in_words(sources)}"
    return (short_hash(kind), _OF_A_KIND[kind]) if kind in _OF_A_KIND else None
