"""The map, as a function of a position in the log, a time and the settings.

The pass, looking back and rebuilding all go through here.
"""

from concurrent.futures import Future
from dataclasses import astuple, dataclass
from datetime import datetime, timedelta
from functools import partial
from typing import get_type_hints

import polars as pl

from novuslens_pipeline.base.settings import MapSettings
from novuslens_pipeline.base.threads import in_background
from novuslens_pipeline.log.batch import Batch, unretracted
from novuslens_pipeline.log.records import TEAM
from novuslens_pipeline.log.store import Log
from novuslens_pipeline.model import vocabulary as v
from novuslens_pipeline.model.summary import OldestSource, Summary
from novuslens_pipeline.projection import load
from novuslens_pipeline.projection.decision_expiry import with_interruptions
from novuslens_pipeline.projection.fold import catch_up
from novuslens_pipeline.projection.scoring import adopted, gather_scores
from novuslens_pipeline.sealed.key_person import KeyPersonCheck
from novuslens_pipeline.twin.cells import cells, domains
from novuslens_pipeline.twin.dependencies import critical_path, dependencies, live_links
from novuslens_pipeline.twin.evidence import Evidence
from novuslens_pipeline.twin.feeds import Feed
from novuslens_pipeline.twin.findings.context import FindingContext
from novuslens_pipeline.twin.findings.registry import Decision, decision_table, findings
from novuslens_pipeline.twin.findings.remit import activity
from novuslens_pipeline.twin.flags import key_person_flags, key_person_notes
from novuslens_pipeline.twin.measures import Measures
from novuslens_pipeline.twin.scores import Score

_FEEDS = pl.Schema(
    dict.fromkeys(("origin", "source", "input"), pl.String())
    | {"latest": pl.Datetime("us"), "state": pl.String()}
    | dict.fromkeys(("since", "changes_at"), pl.Datetime("us"))
)

_SCORES = pl.Schema(get_type_hints(Score))


@dataclass(frozen=True)
class Gathered:
    """All that the map needs from the log, so that the log is free while we work the map out."""

    org: str
    now: datetime
    settings: MapSettings
    batches: list[Batch]
    feeds: list[Feed]
    sources: pl.DataFrame
    evidence: Evidence
    measures: Measures
    people: KeyPersonCheck
    people_batch: int | None
    scores: list[Score]
    remits: pl.DataFrame
    references: pl.DataFrame
    decisions: list[Decision]
    replacements: pl.DataFrame
    superseded: pl.DataFrame


@dataclass(frozen=True)
class Twin:
    tables: dict[str, pl.DataFrame]
    # The search for the path takes one core, so the tables are made and written meanwhile.
    searching: Future[Summary]

    @property
    def summary(self) -> Summary:
        return self.searching.result()


def gather(log: Log, position: int, now: datetime, settings: MapSettings) -> Gathered:
    folded = catch_up(log, position)
    feeds = load.gather_feeds(folded, now, settings)
    sources = load.gather_sources(folded, feeds)
    evidence = load.gather_evidence(folded, sources)
    load.resolve_aliases(folded, evidence.aliases)
    measures = load.gather_measures(folded, now, settings)
    rules = adopted(folded, evidence.aliases)
    replacements = load.gather_replacements(folded)
    return Gathered(
        org=log.org.name,
        now=now,
        settings=settings,
        batches=folded.batches,
        feeds=feeds,
        sources=sources,
        evidence=evidence,
        measures=measures,
        scores=gather_scores(folded, rules, evidence.aliases, now, settings),
        remits=load.gather_remits(folded, measures.activity["cell"].unique().to_list()),
        references=load.gather_references(folded, now - timedelta(settings.retention_days)),
        decisions=with_interruptions(folded, load.gather_decisions(folded), now, settings),
        replacements=replacements,
        superseded=load.gather_superseded(folded, replacements),
        people=KeyPersonCheck(log.db, folded.live, evidence.aliases, now, settings.retention_days),
        people_batch=max((batch.number for batch in folded.holding(TEAM)), default=None),
    )


def _claims(given: Gathered) -> pl.DataFrame:
    levels = dict(enumerate(v.EVIDENCE))
    stated = given.evidence.claims.select(
        *("cell", "attribute", "other", "value", "quote", "batch", "stands", "disputes"),
        evidence=pl.col("level").replace_strict(levels, return_dtype=pl.String),
    )
    achieved = given.measures.recoveries.select(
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


def _with_speakers(links: pl.DataFrame, given: Gathered) -> pl.DataFrame:
    """Who told us of a link, or of its weight, where nothing stronger says so."""
    told = (
        given.evidence.claims.filter("stands", voice="interview")
        .filter(pl.col("attribute").is_in([v.DEPENDS_ON, v.WEIGHT]))
        .join(given.sources.select("batch", "speaker").drop_nulls(), on="batch")
        .group_by(from_cell="cell", to_cell="other")
        .agg(pl.col("speaker").unique().sort().str.join(", "))
    )
    return links.join(told, on=["from_cell", "to_cell"], how="left", maintain_order="left")


def _summary(
    given: Gathered, all_cells: pl.DataFrame, active: list[str], live: pl.DataFrame
) -> Summary:
    path = critical_path(active, live)
    owners = given.settings.flag_owners
    files = [batch for batch in unretracted(given.batches) if batch.is_file]
    oldest = min(given.feeds, key=lambda feed: feed.latest, default=None)
    coming = [given.measures.changes_at, given.people.changes_at]
    coming += [feed.changes_at for feed in given.feeds]
    return Summary(
        org=given.org,
        position=len(given.batches),
        head_hash=given.batches[-1].hash if given.batches else "",
        records_as_of=files[-1].received_at if files else None,
        oldest_source=OldestSource(oldest.source, oldest.latest) if oldest else None,
        projected_at=given.now,
        changes_at=min((moment for moment in coming if moment), default=None),
        settings=given.settings,
        critical_path=path,
        key_person=key_person_flags(path, all_cells, given.people.is_small, owners),
        key_person_notes=key_person_notes(
            path,
            all_cells,
            people_came=given.people_batch is not None,
            anyone_mapped=given.people.anyone_mapped,
            flag_owners=owners,
        ),
        people_batch=given.people_batch,
    )


def conclude(given: Gathered) -> Twin:
    links = dependencies(given.evidence, given.measures)
    all_cells = cells(given.evidence, links)
    all_domains = domains(given.evidence, all_cells)
    active, live = live_links(all_cells, links)
    searching = in_background(partial(_summary, given, all_cells.clone(), active, live.clone()))
    feeds = pl.DataFrame(
        [astuple(feed)[: len(_FEEDS)] for feed in given.feeds], schema=_FEEDS, orient="row"
    )
    survey = FindingContext(
        given.settings,
        given.evidence,
        given.measures,
        all_cells,
        links,
        all_domains,
        given.feeds,
        given.sources,
        given.references,
        given.superseded,
    )
    acts = activity(survey, given.remits)
    aliases = list(given.evidence.aliases.items())
    found = findings(survey, active, live, acts, given.decisions)
    tables = {
        "findings": found,
        "decisions": decision_table(given.decisions, found),
        "replaced_documents": given.replacements,
        "open_incidents": given.measures.open_incidents,
        "activity": acts.drop("feeds", "records"),
        "scores": pl.DataFrame(list(map(astuple, given.scores)), schema=_SCORES, orient="row"),
        "aliases": pl.DataFrame(aliases, {"alias": pl.String, "cell": pl.String}, orient="row"),
        "cells": all_cells,
        "dependencies": _with_speakers(links, given),
        "measured_links": given.measures.links,
        "domains": all_domains,
        "claims": _claims(given),
        "sources": given.sources.drop("origin", "level"),
        "feeds": feeds.drop("origin", "changes_at"),
    }
    return Twin(tables, searching)
