"""A change to one agent, sent as its inventory's source without making that source look fresh."""

from dataclasses import replace
from pathlib import Path

from novuslens_pipeline.formats.options import Options
from novuslens_pipeline.importers.contract import Imported
from novuslens_pipeline.inputs.agents import AGENTS
from novuslens_pipeline.inputs.contract import Ledger, Plan, Sending, Submission
from novuslens_pipeline.intake.readers import READERS

_INVENTORY = READERS[AGENTS.name]


class _Amendment:
    def __init__(self, submission: Submission, sending: Sending) -> None:
        self._draft = AGENTS.draft(submission, sending)
        self.digest, self.declares = self._draft.digest, self._draft.declares

    def plan(self, ledger: Ledger) -> Plan:
        # It says nothing new of the other agents, so like a repeat it must not refresh the source.
        return replace(self._draft.plan(ledger), header={"repeat": True})


def _read(path: Path, options: Options) -> Imported:
    [(_, content)] = _INVENTORY.read(path, options).parts
    return Imported([(replace(AGENTS, draft=_Amendment), content)])


AMENDMENT = replace(_INVENTORY, read=_read)
