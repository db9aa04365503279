"""Scenarios on their way from the log to the read model."""

from collections.abc import Mapping, Sequence

import msgspec
import polars as pl
from msgspec.structs import asdict, replace

from novuslens_pipeline.model.records import SCENARIO
from novuslens_pipeline.model.scenario import (
    Scenario,
    ScenarioStretch,
    StatedScenario,
    StoredScenarioDomain,
    StoredScenarioLoss,
)
from novuslens_pipeline.model.tables import frame_of
from novuslens_pipeline.model.vocabulary import ACTIVE
from novuslens_pipeline.projection.fold import LogState, among
from novuslens_pipeline.twin.graph import Graph
from novuslens_pipeline.twin.lost_names import by_name, domain_called
from novuslens_pipeline.twin.scenarios import KeptScenario


def gather_scenarios(state: LogState, aliases: Mapping[str, str]) -> list[KeptScenario]:
    """Each scenario, in id order. Of each field the latest-dated word stands, whoever sent it."""
    rows = state.db.rows(
        f"""SELECT key, detail, batch FROM canonical_log JOIN {state.live_batches} USING (batch)
            WHERE {among(state.holding(SCENARIO))} AND kind = '{SCENARIO}'
            ORDER BY key, as_of, batch, seq"""
    )
    kept: dict[str, KeptScenario] = {}
    for name, detail, batch in rows:
        said = msgspec.json.decode(detail, type=StatedScenario)
        was = kept.get(name, KeptScenario(name, said.name, []))
        losses = [replace(x, cell=aliases.get(x.cell, x.cell)) for x in said.losses or ()]
        kept[name] = KeptScenario(
            name,
            said.name,
            losses or was.losses,
            was.assumptions if said.assumptions is None else said.assumptions or None,
            said.status or was.status,
            state.batches[batch - 1],
        )
    return list(kept.values())


def scenario_references(kept: Sequence[KeptScenario], graph: Graph) -> pl.DataFrame:
    """The cells that active scenarios name, each with its source. A name on the map is none."""
    rows = {
        (loss.cell, each.last.source)
        for each in kept
        if each.last and each.status == ACTIVE
        for loss in each.losses
    }
    if loose := {cell for cell, _ in rows if cell not in graph.names}:
        called, domains = by_name(graph.names), dict(graph.domains["id", "name"].iter_rows())
        placed = {cell for cell in loose if cell in called or domain_called(cell, domains)}
        rows = {row for row in rows if row[0] not in placed}
    return pl.DataFrame(sorted(rows), {"cell": pl.String, "source": pl.String}, orient="row")


def scenario_tables(scenarios: Sequence[Scenario]) -> dict[str, pl.DataFrame]:
    """The read model's tables of scenarios."""
    losses = [
        StoredScenarioLoss(**asdict(loss), scenario=each.id, rank=rank)
        for each in scenarios
        for rank, loss in enumerate(each.losses)
    ]
    domains = [
        StoredScenarioDomain(**asdict(domain), scenario=each.id, rank=rank)
        for each in scenarios
        for rank, domain in enumerate(each.domains)
    ]
    stretches = [
        ScenarioStretch(domain.scenario, domain.id, stretch.after_hours, stretch.hours)
        for domain in domains
        for stretch in domain.stretches
    ]
    return {
        Scenario.table: frame_of(Scenario, scenarios),
        StoredScenarioLoss.table: frame_of(StoredScenarioLoss, losses),
        StoredScenarioDomain.table: frame_of(StoredScenarioDomain, domains),
        ScenarioStretch.table: frame_of(ScenarioStretch, stretches),
    }
