"""The Findings page, and recording a decision from it."""

from starlette.responses import RedirectResponse, Response

from novuslens_pipeline.base.errors import Refusal
from novuslens_pipeline.ingest.operator_actions import FindingChanged, OutOfDate
from novuslens_pipeline.model.finding import Decision, Finding
from novuslens_pipeline.projection.read_model import ReadModel
from novuslens_pipeline.queries import views
from novuslens_pipeline.queries.decisions import Decisions, counts_by_kind
from novuslens_pipeline.twin.findings.registry import FINDING_KINDS
from novuslens_pipeline.web.outcomes import Outcome
from novuslens_pipeline.web.request_context import RequestContext
from novuslens_pipeline.web.writing import await_pass

FINDINGS_A_PAGE = 100


def _listed(
    model: ReadModel, shown: str, kind: str | None, offset: int
) -> list[Finding] | list[Decision]:
    """One more than a page, if there is another page."""
    if shown == "gone":
        return Decisions(model).gone()[offset : offset + FINDINGS_A_PAGE + 1]
    status = None if shown == "all" else shown
    return views.findings(model, kind=kind, status=status, limit=FINDINGS_A_PAGE + 1, offset=offset)


def findings_page(context: RequestContext) -> Response:
    """The findings of a kind and a status, with who decided what."""
    kind = context.asked("kind") if context.asked("kind") in FINDING_KINDS else None
    asked, page = context.asked("status") or "", context.page_number()
    shown = asked if asked in ("resolved", "all", "gone") else "open"
    with context.model() as model:
        listed = _listed(model, shown, kind, page * FINDINGS_A_PAGE)
        return context.org_page(
            "findings.html",
            model,
            findings=listed[:FINDINGS_A_PAGE],
            names=views.names(model, sorted({cell for each in listed for cell in each.cells})),
            more=len(listed) > FINDINGS_A_PAGE,
            counts=counts_by_kind(model, None if shown == "all" else shown),
            kind=kind,
            shown=shown,
            page=page,
        )


def _unrecorded(refusal: Refusal, finding: str, note: str, saw: str) -> Outcome:
    kept = {"finding": finding, "note": note}
    if isinstance(refusal, FindingChanged):
        kept["saw"] = refusal.mark
    elif not isinstance(refusal, OutOfDate):
        kept["saw"] = saw
    return Outcome([str(refusal)], 409 if isinstance(refusal, OutOfDate) else 400, kept)


def resolve_finding(context: RequestContext) -> Response:
    """Record a decision, or come back with the note and why it was not recorded."""
    finding, link = context.request.path_params["finding"], context.linker()
    note, saw = context.posted("note"), context.posted("saw")
    try:
        context.org.resolve(finding, note, saw=saw)
    except Refusal as refusal:
        if not context.is_from_a_page:
            raise
        if isinstance(refusal, OutOfDate):
            # The page is to come back with the finding as it now is.
            await_pass(context)
        outcome = _unrecorded(refusal, finding, note, saw)
        return context.answer(outcome, link("/findings"), findings_page)
    await_pass(context)
    address = link("/findings", status="resolved")
    if not context.is_from_a_page:
        return RedirectResponse(address, 303)
    return context.answer(Outcome(["The decision is recorded."]), address, findings_page)
