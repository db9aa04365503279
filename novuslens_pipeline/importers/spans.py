"""Spans as traffic: one call wherever a span's parent belongs to another service."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta

from novuslens_pipeline.base.errors import Refusal
from novuslens_pipeline.base.text import LONGEST_ID, counted, fold
from novuslens_pipeline.base.times import iso
from novuslens_pipeline.importers.contract import Imported, content_of, passed_over
from novuslens_pipeline.importers.decoding import Text, text
from novuslens_pipeline.inputs.contract import Note
from novuslens_pipeline.inputs.telemetry import TELEMETRY

Key = tuple[int, int]
_EPOCH = datetime(1970, 1, 1)
# From 2000 to 2500. A time in the wrong unit falls outside, and would silently count for nothing.
_PLAUSIBLE_MICROSECONDS = range(946_684_800 * 10**6, 16_725_225_600 * 10**6)
# What SDKs and Jaeger put for a missing name. It would join unrelated programs into one cell.
_NO_NAME = re.compile(
    r"unknown_service(:.*)?|OTLPResourceNoServiceName|(missing|empty|unknown)-service-name"
)


@dataclass(frozen=True, slots=True)
class Span:
    # Ids are numbers, so that their encoding and leading zeros make no difference. 0 is none.
    trace: int
    id: int
    parent: int
    service: str
    start_microseconds: int


def service_name(spelt: Text) -> str:
    return "" if _NO_NAME.fullmatch(text(spelt)) else text(spelt)


def services_seen(names: Iterable[str]) -> dict[str, str]:
    seen = {name: "service" for name in names if fold(name)}
    if any(len(fold(name)) > LONGEST_ID for name in seen):
        raise Refusal(f"a service's name is longer than {LONGEST_ID} characters", "Shorten it")
    return seen


def _started(span: Span) -> str:
    if span.start_microseconds not in _PLAUSIBLE_MICROSECONDS:
        raise Refusal(
            "a span's start time is missing, or in the wrong unit",
            "Export it again: OTLP counts nanoseconds since 1970, and Jaeger microseconds",
        )
    return iso(_EPOCH + timedelta(microseconds=span.start_microseconds))


def _shared_callers(spans: dict[Key, Span], twins: dict[Key, Span]) -> dict[Key, str]:
    """In Zipkin's model a call's two ends share one span. The called end is left in `spans`."""
    callers = {}
    for key in sorted(twins, key=lambda key: spans[key].start_microseconds):
        ends = sorted((spans[key], twins[key]), key=lambda span: span.start_microseconds)
        parent = spans.get((key[0], ends[0].parent))
        # Clocks differ between hosts, so the parent's service is the surer sign.
        ends.sort(key=lambda span: not (parent and parent.service == span.service))
        callers[key], spans[key] = ends[0].service, ends[1]
    return callers


def as_traffic(found: Iterable[Span], notes: list[Note]) -> Imported:
    spans: dict[Key, Span] = {}
    twins: dict[Key, Span] = {}
    repeats = 0
    for span in found:
        first = spans.setdefault((span.trace, span.id), span)
        if first.service != span.service:
            first = twins.setdefault((span.trace, span.id), span)
        repeats += first is not span
    shared = _shared_callers(spans, twins)
    if not spans:
        raise Refusal("it holds no spans", "Export traces from a time when there were some")
    seen = services_seen({span.service for span in spans.values()}.union(shared.values()))
    if not seen:
        raise Refusal("no span in it names its service", "Set `service.name`, and export again")
    cells = {name: fold(name) for name in seen}
    calls, orphans = [], 0
    for span in spans.values():
        parent = spans.get((span.trace, span.parent)) if span.parent else None
        calling = shared.get((span.trace, span.id), parent and parent.service)
        orphans += bool(span.parent and calling is None)
        caller, called = cells.get(calling or ""), cells.get(span.service)
        if caller and called and caller != called:
            calls.append(
                {
                    "id": f"{span.trace:032x}/{span.id:016x}",
                    "kind": "traffic",
                    "at": _started(span),
                    "from": caller,
                    "to": called,
                    "calls": "1",
                }
            )
    traces = len({trace for trace, _ in spans})
    taken = (
        f"{counted(len(spans), 'span')} in {counted(traces, 'trace')}, from "
        f"{counted(len(set(cells.values())), 'service')}: "
        f"{counted(len(calls), 'call')} from one service to another"
    )
    unnamed = sum(span.service not in seen for span in spans.values())
    own = [
        Note.open(taken),
        *passed_over(orphans, "span", "whose parent is not in the file, so its caller is unknown"),
        *passed_over(unnamed, "span", "with no service name"),
        *passed_over(repeats, "span", "that it holds twice"),
    ]
    return Imported([(TELEMETRY, content_of(records=calls))], own + notes, seen)
