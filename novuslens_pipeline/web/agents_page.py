"""The Agents page: in the customer profile, the only way in for the agent inventory."""

import re
import shlex
from contextlib import nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import msgspec
from starlette.datastructures import UploadFile
from starlette.responses import Response

from novuslens_pipeline.base.errors import Refusal, Unknown
from novuslens_pipeline.base.times import iso
from novuslens_pipeline.inputs.agents import AGENTS
from novuslens_pipeline.intake.landing import Delivery, Receipt
from novuslens_pipeline.intake.readers import READERS, Reader
from novuslens_pipeline.projection.details import agents
from novuslens_pipeline.projection.read_model import open_read_model
from novuslens_pipeline.web.amending import AMENDMENT
from novuslens_pipeline.web.pages import pass_now
from novuslens_pipeline.web.visit import Visit

AGENTS_SHOWN = 200
_REPEATABLE = ("--column", "--where")
_FORMATS = {name: reader for name, reader in READERS.items() if AGENTS in reader.becomes}


def agents_page(visit: Visit, said: list[str] | None = None, code: int = 200) -> Response:
    opened = nullcontext(None)
    with visit.model() if visit.org.read_model_file.exists() else opened as model:
        listed = agents(model) if model else []
        sought = (visit.asked("q") or "").lower()
        matching = [a for a in listed if sought in a["id"] or sought in a["name"].lower()]
        return visit.org_page(
            "agents.html",
            model,
            code,
            agents=matching[:AGENTS_SHOWN],
            left_out=len(listed) - len(matching[:AGENTS_SHOWN]),
            formats=list(_FORMATS),
            said=said,
            refused=code != 200,
        )


def _send(
    visit: Visit, reader: Reader, name: str, content: bytes, flags: dict[str, Any]
) -> Receipt:
    from novuslens_pipeline.orchestration.running import send  # Only a write needs Dagster.

    with TemporaryDirectory() as folder:
        path = Path(folder, name)
        path.write_bytes(content)
        options = reader.options(flags, path.parent)
        return send(Delivery(visit.org, reader, path, visit.sender, options))


def _flags(typed: str) -> dict[str, Any]:
    """As the command takes them, since that is how a refusal names its mend."""
    given: dict[str, list[str]] = {}
    try:
        words = iter(shlex.split(typed))
        for word in words:
            name, equals, value = word.partition("=")
            if not name.startswith("--"):
                raise ValueError
            given.setdefault(name, []).append(value if equals else next(words))
    except (ValueError, StopIteration):
        raise Refusal(
            "The flags cannot be read", "Write them as: --source register --column 'allowed=May do'"
        ) from None
    return {name: each if name in _REPEATABLE else each[-1] for name, each in given.items()}


def _upload(visit: Visit) -> Receipt:
    file, reader = visit.form.get("file"), visit.posted("format") or AGENTS.name
    if not (isinstance(file, UploadFile) and file.filename and reader in _FORMATS):
        raise Refusal("No file was chosen", "Choose one, and its format")
    suffix = re.search(r"(\.[A-Za-z]{1,6}){0,2}$", file.filename)
    flags = _flags(visit.posted("flags"))
    name = f"upload{suffix[0] if suffix else ''}"
    return _send(visit, _FORMATS[reader], name, file.file.read(), flags)


def _change(visit: Visit) -> list[str]:
    """Sent as the source that gave the agent its remit, so that the two do not dispute it."""
    with open_read_model(visit.org) as model:
        agent = next((a for a in agents(model) if a["id"] == visit.posted("agent")), None)
        if not agent:
            raise Unknown("There is no such agent", "Upload an inventory that has it")
        newest = model.db.value(
            "SELECT max(as_of) FROM sources WHERE source = $source", source=agent["source"]
        )
    record = {"agent_id": agent["id"], "name": agent["name"], "allowed": agent["allowed"]}
    if visit.posted("status"):
        record["status"] = visit.posted("status")
    else:
        record["allowed"] = visit.posted("allowed").splitlines()
    inventory = {
        "source": agent["source"],
        "scope": "Changed on the Agents page",
        "agents": [record],
    }
    # A file may be dated up to a day ahead, and would then outrank a change made now.
    if newest and newest > visit.settings.clock():
        inventory["as_of"] = iso(newest)
    batch = _send(visit, AMENDMENT, "change.json", msgspec.json.encode(inventory), {}).batch
    if not batch:
        return [f"{agent['name']} is as it was: that change had been made already."]
    return [f"{agent['name']} is now {record.get('status', 're-scoped')}: see batch {batch}."]


def change_agents(visit: Visit) -> Response:
    try:
        said = _change(visit) if visit.posted("agent") else _upload(visit).lines("page")
    except Refusal as refusal:
        # No rows: it may have been a people export, chosen by mistake.
        return agents_page(visit, refusal.describe(rows=False).splitlines(), 400)
    pass_now(visit.org)
    return agents_page(visit, said)
