"""The map, as a function of a position in the log, a time and the settings.

Each step takes what the steps before it gave. The pass runs them as assets; `build_map` runs
them for a map of another time.
"""

from dataclasses import dataclass
from functools import partial

import polars as pl

from novuslens_pipeline.base.threads import in_background
from novuslens_pipeline.log.batch import unretracted
from novuslens_pipeline.model import vocabulary as v
from novuslens_pipeline.model.cell import StoredScore
from novuslens_pipeline.model.source import Feed
from novuslens_pipeline.model.summary import CriticalPath, OldestSource, Summary
from novuslens_pipeline.model.tables import frame_of
from novuslens_pipeline.projection.load import LoadedLog
from novuslens_pipeline.twin.findings.context import FindingContext
from novuslens_pipeline.twin.findings.registry import Findings, find_all
from novuslens_pipeline.twin.flags import KeyPersonResult, check_key_persons
from novuslens_pipeline.twin.graph import Graph, critical_path, graph_of


@dataclass(frozen=True)
class BuiltMap:
    summary: Summary
    # A frame for each of `model.tables.TABLES`, with at least that table's columns.
    tables: dict[str, pl.DataFrame]


def build_graph(loaded: LoadedLog) -> Graph:
    """The cells, links and domains that the evidence gives."""
    return graph_of(loaded.evidence, loaded.measures)


def build_flags(loaded: LoadedLog, graph: Graph, path: CriticalPath) -> KeyPersonResult:
    """The small teams on the path, and what could not be checked."""
    return check_key_persons(path, graph.cells, loaded.people, loaded.settings)


def build_findings(loaded: LoadedLog, graph: Graph) -> Findings:
    """Every finding, with the decisions on it."""
    context = FindingContext(
        settings=loaded.settings,
        evidence=loaded.evidence,
        measures=loaded.measures,
        graph=graph,
        feeds=loaded.feeds,
        sources=loaded.sources,
        references=loaded.references,
        superseded=loaded.superseded,
        remits=loaded.remits,
    )
    return find_all(context, loaded.decisions)


def _claims(loaded: LoadedLog) -> pl.DataFrame:
    levels = dict(enumerate(v.EVIDENCE))
    stated = loaded.evidence.claims.select(
        *("cell", "attribute", "other", "value", "quote", "batch", "stands", "disputes"),
        evidence=pl.col("level").replace_strict(levels, return_dtype=pl.String),
    )
    achieved = loaded.measures.recoveries.select(
        "cell",
        "batch",
        "happened_at",
        attribute=pl.lit(v.ACHIEVED),
        other=pl.lit(""),
        value=pl.col("hours").cast(pl.String),
        stands=True,
        disputes=False,
        evidence=pl.lit("measured"),
    )
    return pl.concat([stated, achieved], how="diagonal")


def _summary(loaded: LoadedLog, path: CriticalPath, flags: KeyPersonResult) -> Summary:
    files = [batch for batch in unretracted(loaded.batches) if batch.is_file]
    oldest = min(loaded.feeds, key=lambda feed: feed.latest, default=None)
    coming = [loaded.measures.changes_at, loaded.people.changes_at]
    coming += [feed.changes_at for feed in loaded.feeds]
    return Summary(
        org=loaded.org.name,
        position=len(loaded.batches),
        head_hash=loaded.batches[-1].hash if loaded.batches else "",
        records_as_of=files[-1].received_at if files else None,
        oldest_source=OldestSource(oldest.source, oldest.latest) if oldest else None,
        projected_at=loaded.now,
        changes_at=min(filter(None, coming), default=None),
        settings=loaded.settings,
        critical_path=path,
        key_person=flags.flags,
        key_person_notes=flags.notes,
        people_batch=loaded.people.newest_batch,
    )


def assemble(
    loaded: LoadedLog, graph: Graph, path: CriticalPath, flags: KeyPersonResult, found: Findings
) -> BuiltMap:
    """Put every step's result together as the read model's tables."""
    aliases = loaded.evidence.aliases
    tables = {
        "cells": graph.cells,
        "aliases": pl.DataFrame({"alias": list(aliases), "cell": list(aliases.values())}),
        "dependencies": graph.links,
        "measured_links": loaded.measures.links,
        "domains": graph.domains,
        "scores": frame_of(StoredScore, loaded.scores),
        "activity": found.activity,
        "open_incidents": loaded.measures.open_incidents,
        "findings": found.findings,
        "decisions": found.decisions,
        "claims": _claims(loaded),
        "sources": loaded.sources,
        "feeds": frame_of(Feed, loaded.feeds),
        "replaced_documents": loaded.replacements,
    }
    return BuiltMap(_summary(loaded, path, flags), tables)


def build_map(loaded: LoadedLog) -> BuiltMap:
    """Run every step."""
    graph = build_graph(loaded)
    # The search takes one core, so the findings are worked out beside it.
    searching = in_background(partial(critical_path, graph.active, graph.live.clone()))
    found, path = build_findings(loaded, graph), searching.result()
    return assemble(loaded, graph, path, build_flags(loaded, graph, path), found)
