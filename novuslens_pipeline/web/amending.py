"""A change to one agent, sent as its inventory's source without making that source look fresh."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import msgspec

from novuslens_pipeline.base.errors import Unknown
from novuslens_pipeline.base.times import brief, iso
from novuslens_pipeline.drafts.contract import IngestContext, LogContext, Plan, Submission
from novuslens_pipeline.formats.options import Options
from novuslens_pipeline.importers.contract import Imported
from novuslens_pipeline.ingest.operator_actions import OutOfDate
from novuslens_pipeline.ingest.readers import READERS, Reader
from novuslens_pipeline.inputs.agents import AGENTS
from novuslens_pipeline.log.batch import Batch
from novuslens_pipeline.model import vocabulary as v
from novuslens_pipeline.projection.fold import LogState
from novuslens_pipeline.projection.load import gather_evidence
from novuslens_pipeline.twin.findings.context import short_hash

RECORD = (v.NAME, v.OWNER, v.STATUS, v.ALLOWED)
SCOPE = "Changed on the Agents page"
_INVENTORY = READERS[AGENTS.name]


def record_mark(values: dict[str, str]) -> str:
    """What a form carries to say which version of an agent's record its author saw."""
    return short_hash(*(values.get(attribute) for attribute in RECORD))


@dataclass(frozen=True)
class AgentRecord:
    id: str
    values: dict[str, str]
    # The source that gave it its remit, and the newest batch that speaks of it.
    source: str
    last: Batch

    @classmethod
    def read(cls, folded: LogState, agent: str) -> "AgentRecord":
        """As the log now has it, which may be ahead of the map."""
        evidence = gather_evidence(folded, only=(*RECORD, v.ALIAS, v.LISTED))
        claims = evidence.about(*RECORD).filter("stands", cell=agent)
        values = dict(claims["attribute", "value"].rows())
        if v.ALLOWED not in values:
            raise Unknown("There is no such agent", "Upload an inventory that has it")
        source = claims.filter(attribute=v.ALLOWED)["source"][0]
        return cls(agent, values, source, folded.batches[max(claims["batch"]) - 1])

    @property
    def name(self) -> str:
        return self.values.get(v.NAME, self.id)

    @property
    def allowed(self) -> list[str]:
        return msgspec.json.decode(self.values[v.ALLOWED], type=list[str])

    def require_as_seen(self, saw: str) -> None:
        """Refuse a change that was made from another version of the record."""
        if saw != record_mark(self.values):
            raise OutOfDate(
                f"Nothing was changed: {self.name} changed after you opened the page. "
                f"{self.last.sender} recorded on {brief(iso(self.last.received_at))} that it is "
                f"{self.values.get(v.STATUS, 'active')}, owned by "
                f"{self.values.get(v.OWNER, 'nobody')}, and allowed: "
                f"{', '.join(self.allowed) or 'nothing'}",
                "If your change still holds, send it again",
            )

    def inventory(self, change: dict[str, Any]) -> dict[str, Any]:
        """As the source that gave the agent its remit, so that the two do not dispute it."""
        record = {"agent_id": self.id, "name": self.name, "allowed": self.allowed} | change
        return {"source": self.source, "scope": SCOPE, "agents": [record]}


class _Amendment:
    def __init__(self, seen: AgentRecord, submission: Submission, sending: IngestContext) -> None:
        self._seen = seen
        self._draft = AGENTS.draft(submission, sending)
        self.digest, self.declares = self._draft.digest, self._draft.declares

    def plan(self, ledger: LogContext) -> Plan:
        # A plan is made under the same lock as its write.
        now = AgentRecord.read(ledger.folded, self._seen.id)
        now.require_as_seen(record_mark(self._seen.values))
        # It says nothing new of the other agents, so like a repeat it must not refresh the source.
        return replace(self._draft.plan(ledger), header={"repeat": True})


def amendment(seen: AgentRecord) -> Reader:
    """Reads an inventory that changes this agent, unless it has changed since it was `seen`."""

    def read(path: Path, options: Options) -> Imported:
        [(_, content)] = _INVENTORY.read(path, options).parts
        return Imported([(replace(AGENTS, draft=partial(_Amendment, seen)), content)])

    return replace(_INVENTORY, read=read)
