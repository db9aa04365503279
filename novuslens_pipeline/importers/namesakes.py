"""Keeping apart resources that have the same id in different states, accounts or regions."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, replace

from novuslens_pipeline.base.errors import Refusal
from novuslens_pipeline.base.text import fold, listing
from novuslens_pipeline.formats.options import Options
from novuslens_pipeline.importers.contract import is_on
from novuslens_pipeline.inputs.contract import Draft, Input, Ledger, Note, Plan, Sending, Submission
from novuslens_pipeline.inputs.estate import ESTATE
from novuslens_pipeline.inputs.fields import Field, Kind
from novuslens_pipeline.projection.correction_pass import among
from novuslens_pipeline.twin import vocabulary as v

PREFIX = Field("prefix", Kind.ID, "Ids become PREFIX/id, to keep states or accounts apart.")
MERGE = Field("merge", Kind.SWITCH, "Ids known from another state or account are the same cells.")


@dataclass(frozen=True)
class _Guarded:
    estate: Draft
    # Each cell that could have a namesake, and its account.
    accounts: dict[str, str | None]
    origin: str | None
    merge: bool

    @property
    def digest(self) -> str:
        # Two states may well give the same claims, and the second is no repeat of the first.
        return f"{self.estate.digest}/{self.origin}"

    @property
    def declares(self) -> Iterable[str]:
        return self.estate.declares

    def _held(self, ledger: Ledger) -> tuple[list[str], list[str]]:
        """Known ids that last came from elsewhere, and those that cannot be told either way."""
        earlier = {b.number: b for b in ledger.folded.live if b.input == ledger.batch.input}
        held = ledger.folded.db.frame(
            f"""SELECT cell, max(batch),
                       arg_max(value, batch) FILTER (attribute = '{v.ACCOUNT}')
                FROM canonical_log WHERE {among(list(earlier.values()))}
                AND attribute IN ('{v.LISTED}', '{v.ACCOUNT}') GROUP BY cell ORDER BY cell"""
        )
        foreign, unsure = [], []
        for cell, batch, account in held.rows():
            if cell in self.accounts:
                origins = (earlier[batch].export_id, self.origin)
                if any(a and b and a != b for a, b in (origins, (account, self.accounts[cell]))):
                    foreign.append(cell)
                elif not all(origins):
                    unsure.append(cell)
        return foreign, unsure

    def plan(self, ledger: Ledger) -> Plan:
        foreign, unsure = ([], []) if self.merge else self._held(ledger)
        if foreign:
            raise Refusal(
                f"another state, account or region already has these ids: {listing(foreign)}",
                "Keep the two apart with --prefix NAME or, if they are the same, use --merge",
            )
        plan = self.estate.plan(ledger)
        plan.header["export_id"] = self.origin
        if unsure:
            text = (
                "ids already on the map were taken for the same resources. If this is another "
                "state or account, retract this batch and import it with --prefix NAME"
            )
            plan.notes.append(Note.open(text))
        return plan


def estate_kept_apart(
    accounts: dict[str, str | None], origin: str | None, options: Options
) -> Input:
    """The estate input, refusing ids that an earlier import took from somewhere else."""
    folded = {fold(cell): account and fold(account) for cell, account in accounts.items()}
    mark = origin and hashlib.sha256(origin.encode()).hexdigest()[:16]

    def draft(submission: Submission, sending: Sending) -> _Guarded:
        return _Guarded(ESTATE.draft(submission, sending), folded, mark, is_on(options, "merge"))

    return replace(ESTATE, draft=draft)
