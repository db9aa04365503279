"""The Agents page: in the customer profile, the only way in for the agent inventory."""

import re
import shlex
import sys
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any
from uuid import uuid4

from starlette.datastructures import UploadFile
from starlette.responses import Response

from novuslens_pipeline.base.errors import Refusal
from novuslens_pipeline.base.files import is_locked
from novuslens_pipeline.base.home import Org
from novuslens_pipeline.ingest.operator_actions import OutOfDate
from novuslens_pipeline.ingest.readers import READERS
from novuslens_pipeline.inputs.agents import AGENTS
from novuslens_pipeline.projection.read_model import ReadModel
from novuslens_pipeline.queries.batches import list_batches
from novuslens_pipeline.queries.agents import agents
from novuslens_pipeline.runtime.worker import WorkFailed
from novuslens_pipeline.web.agent_writes import Write, change_agent, send_upload
from novuslens_pipeline.queries.agents import RECORD, record_mark
from novuslens_pipeline.web.outcomes import Outcome, Upload
from novuslens_pipeline.web.request_context import RequestContext
from novuslens_pipeline.web.writing import await_pass

AGENTS_SHOWN = 200
_REPEATABLE = ("--column", "--where")
_FORMATS = [name for name, reader in READERS.items() if AGENTS in reader.becomes]


def _records(org: Org, model: ReadModel, ids: list[str]) -> dict[str, Any]:
    """Of each agent: the mark that its forms carry, and who last spoke of it."""
    rows = query(
        model,
        """SELECT cell, list(attribute) AS attributes, list(value) AS "values", max(batch) AS batch,
                  max(received_at) AS received_at, arg_max_null(scope, batch) = $scope AS by_hand
           FROM claims JOIN sources USING (batch)
           WHERE stands AND attribute IN $record AND cell IN (SELECT unnest($ids::VARCHAR[]))
           GROUP BY cell""",
        scope=SCOPE,
        record=list(RECORD),
        ids=ids,
    )
    # Senders are in the log, and this page does not wait for a writer to name them.
    batches = [] if not rows or is_locked(org.lock_file("log")) else list_batches(org)
    senders = {batch["batch"]: batch["sender"] for batch in batches}
    for row in rows:
        row["mark"] = record_mark(dict(zip(row["attributes"], row["values"], strict=True)))
        row["sender"] = senders.get(row["batch"])
    return {row["cell"]: row for row in rows}


def agents_page(context: RequestContext) -> Response:
    with context.model_if_any() as model:
        listed = agents(model) if model else []
        sought = (context.asked("q") or "").lower()
        shown = [a for a in listed if sought in a["id"] or sought in a["name"].lower()]
        # The one whose change was refused comes first, beside the reason.
        shown.sort(key=lambda agent: agent["id"] != context.outcome.fields.get("agent"))
        del shown[AGENTS_SHOWN:]
        return context.org_page(
            "agents.html",
            model,
            agents=shown,
            records=_records(context.org, model, [a["id"] for a in shown]) if model else {},
            left_out=len(listed) - len(shown),
            formats=_FORMATS,
            kept_as=context.asked("outcome"),
        )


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


def _in_the_worker(context: RequestContext, job: Callable[..., Outcome], *arguments: Any) -> Outcome:
    write = Write(context.org, context.sender, uuid4().hex)
    try:
        return context.worker.call(partial(job, write, *arguments))
    except WorkFailed as failure:
        print(failure, file=sys.stderr, flush=True)
        if batch := write.landed_as():
            return Outcome([f"It was accepted as batch {batch}."])
        return Outcome([f"Nothing was changed. {failure}"], 500)


def _chosen_file(context: RequestContext) -> Upload | None:
    """The one that came with the form, or else the one kept from the last try."""
    file = context.form.get("file")
    if not (isinstance(file, UploadFile) and file.filename):
        return context.recall(context.posted("kept")).upload
    suffix = re.search(r"(\.[A-Za-z]{1,6}){0,2}$", file.filename)
    return Upload(f"upload{suffix[0] if suffix else ''}", file.file.read())


def _upload(context: RequestContext, upload: Upload | None) -> Outcome:
    reader = context.posted("format") or AGENTS.name
    if not (upload and reader in _FORMATS):
        raise Refusal("No file was chosen", "Choose one, and its format")
    # A program cannot be asked. Its receipt warns of a change of kind, as the command's does.
    agreed = context.posted("saw") if context.is_from_a_page else None
    return _in_the_worker(context, send_upload, reader, upload, _flags(context.posted("flags")), agreed)


def _change(context: RequestContext) -> Outcome:
    status = context.posted("status")
    change = {"status": status} if status else {"allowed": context.posted("allowed").splitlines()}
    return _in_the_worker(context, change_agent, context.posted("agent"), change, context.posted("saw"))


def change_agents(context: RequestContext) -> Response:
    upload = _chosen_file(context)
    try:
        outcome = _change(context) if context.posted("agent") else _upload(context, upload)
    except Refusal as refusal:
        # No rows: it may have been a people export, chosen by mistake.
        lines = refusal.describe(rows=False).splitlines()
        outcome = Outcome(lines, 409 if isinstance(refusal, OutOfDate) else 400)
        if isinstance(refusal, OutOfDate):
            # The form is to come back with the record as it now is.
            await_pass(context)
    if outcome.refused:
        names = ("agent", "allowed") if "allowed" in context.form else ("agent", "format", "flags")
        typed = {name: context.posted(name) for name in names}
        outcome = replace(outcome, fields=typed | outcome.fields, upload=upload)
    else:
        await_pass(context)
    if upload:
        context.forget(context.posted("kept"))
    return context.answer(outcome, f"/orgs/{context.org.name}/agents", agents_page)
