"""A finding, and the map that findings are drawn from."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise

import polars as pl

from novuslens_pipeline.base.settings import MapSettings
from novuslens_pipeline.model import vocabulary as v
from novuslens_pipeline.twin.evidence import FACT, Evidence
from novuslens_pipeline.twin.feeds import Feed
from novuslens_pipeline.twin.measures import Measures

Fact = tuple[str, str, str]


def short_hash(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:12]


@dataclass(slots=True)
class Finding:
    kind: str
    # What it is about. Its id comes from this alone, and so is the same in every pass.
    subject: tuple[str, ...]
    cells: Sequence[str]
    summary: str
    sources: Sequence[str]
    # A decision lapses when this changes, or when `size` has doubled.
    cause: object = None
    size: float | None = None
    domain: str | None = None
    # A decision also lapses when one of these turns, even if it turns back.
    rests_on: Sequence[Fact] = ()
    # It goes when telemetry stops showing it, and its decision with it.
    only_measured: bool = False
    disputed: Fact | None = None

    @property
    def id(self) -> str:
        return short_hash(self.kind, self.subject)


def statuses(*cells: str) -> list[Fact]:
    return [(cell, v.STATUS, "") for cell in cells]


def chain_facts(cells: Sequence[str]) -> list[Fact]:
    """What keeps a chain of dependencies on the map."""
    return [(start, v.DEPENDS_ON, end) for start, end in pairwise(cells)] + statuses(*cells)


@dataclass(frozen=True)
class FindingContext:
    settings: MapSettings
    evidence: Evidence
    measures: Measures
    cells: pl.DataFrame
    links: pl.DataFrame
    domains: pl.DataFrame
    feeds: Sequence[Feed]
    # The rows of `gather_sources`.
    sources: pl.DataFrame
    # cell, source: references from outside the claims, such as a people export's teams.
    references: pl.DataFrame = field(repr=False)
    # cell, attribute, other, value, batch: what replaced documents said. A null value is a fact
    # that a document dropped when it replaced another.
    superseded: pl.DataFrame = field(repr=False)

    @cached_property
    def _names(self) -> dict[str, str]:
        return dict(self.cells.select("id", "name").iter_rows())

    def name(self, cell: str) -> str:
        return self._names.get(cell, cell)

    @cached_property
    def ended(self) -> dict[str, tuple[str, str]]:
        """Each cell that is closed or retired: which, and on whose word."""
        rows = self.evidence.standing(v.STATUS).filter(pl.col("value").is_in(v.ENDED))
        return {cell: (s, by) for cell, s, by in rows.select("cell", "value", "source").rows()}

    @cached_property
    def turns(self) -> dict[Fact, int]:
        """For each fact that has not always been agreed, the batch in which it last turned."""
        value = pl.col("value")
        # Every export that lists a closed cell comes to dispute it, which is no news.
        dissents = pl.col("disputes") & (value != v.ACTIVE)
        turned = self.evidence.claims.filter(
            pl.col("changed") | dissents | value.is_in([v.ENDS, *v.ENDED])
        )
        both = pl.concat(f.select(*FACT, "since_batch") for f in (turned, self.evidence.cleared))
        return {(c, a, o): batch for c, a, o, batch in both.group_by(FACT).max().iter_rows()}

    @cached_property
    def overturned(self) -> dict[Fact, int]:
        """For each fact, the last document in a line of replacements that had it otherwise."""
        if not self.superseded.height:
            return {}
        said = self.superseded.with_columns(
            pl.col("cell", "other").replace(self.evidence.aliases),
            value=pl.when(pl.col("attribute").is_in([v.OWNER, v.PARENT]))
            .then(pl.col("value").replace(self.evidence.aliases))
            .otherwise("value"),
        )
        of_domain = (pl.col("attribute") == v.TARGET) & ~pl.col("cell").is_in(
            self.evidence.about(v.TARGET, v.LISTED, v.SEEN)["cell"].implode()
        )
        said = said.with_columns(
            attribute=pl.when(of_domain).then(pl.lit(v.DOMAIN_TARGET)).otherwise("attribute")
        )
        today = self.evidence.claims.group_by(FACT).agg(
            standing=pl.col("value").filter("stands").first(), first=pl.col("since_batch").min()
        )
        unstated = pl.when(pl.col("attribute") == v.STATUS).then(pl.lit(v.ACTIVE))
        standing = pl.coalesce("standing", unstated).str.to_lowercase()
        differed = (
            pl.when(pl.col("value").is_null())
            .then(pl.col("first") > pl.col("batch"))
            .otherwise(pl.col("value").str.to_lowercase().ne_missing(standing))
        )
        last = said.join(today, on=FACT, how="left").filter(differed).group_by(FACT)
        return {(c, a, o): batch for c, a, o, batch in last.agg(pl.col("batch").max()).iter_rows()}

    @cached_property
    def speakers(self) -> dict[str, str]:
        """By the id of the interview."""
        return dict(self.sources.select("source", "speaker").drop_nulls().rows())

    @cached_property
    def link_sources(self) -> pl.DataFrame:
        stated = self.evidence.about(v.DEPENDS_ON).filter(pl.col("value") == v.HOLDS)
        return pl.concat(
            [
                stated.select("source", from_cell="cell", to_cell="other"),
                self.measures.links.select("source", "from_cell", "to_cell"),
            ]
        )

    def cited(self, links: pl.DataFrame, *, measured: bool = False) -> pl.DataFrame:
        """These links, each with `sources`: all that give it, or its telemetry alone."""
        ends = ["from_cell", "to_cell"]
        given = (self.measures.links if measured else self.link_sources).join(links, ends, "semi")
        return links.join(given.group_by(ends).agg(sources=pl.col("source").unique()), on=ends)
