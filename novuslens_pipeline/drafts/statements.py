"""What documents and interviews share: statements in an open vocabulary, made once under an id."""

from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from novuslens_pipeline.base.errors import Refusal
from novuslens_pipeline.base.home import Org
from novuslens_pipeline.base.text import counted, listing
from novuslens_pipeline.drafts.claims import ClaimsDraft, claims, link_attribute_claims
from novuslens_pipeline.drafts.contract import LogContext, Plan
from novuslens_pipeline.formats.table import NESTED, ROW
from novuslens_pipeline.formats.values import fold_column
from novuslens_pipeline.log.batch import unretracted
from novuslens_pipeline.model import vocabulary as v
from novuslens_pipeline.twin.evidence import FACT, weigh_evidence
from novuslens_pipeline.validation.fields import LINK_FIELDS, Field, Kind, Rule, TableSpec
from novuslens_pipeline.validation.headers import is_misspelling
from novuslens_pipeline.validation.note import Note

LINKS = (v.DEPENDS_ON, v.DOMAIN)
_NAMES_AN_ID = (*LINKS, v.OWNER, v.PARENT, v.ACCOUNT, v.STATUS)
_MEANINGFUL = (*_NAMES_AN_ID, v.TARGET)
# What tells which cell or domain a claim is about.
_PLACING = (v.LISTED, v.SEEN, v.ALIAS, v.DOMAIN, *v.ABOUT_A_DOMAIN)
_STATUSES = (v.ACTIVE, *v.ENDED)
# A claim about one of these is stored as `<name>_claimed`, so it never replaces the real value.
_RESERVED = {v.ACHIEVED: "is only ever measured", "allowed": "comes only from the agent inventory"}
_CLAIMED = {name: f"{name}_claimed" for name in _RESERVED}


def _attribute() -> pl.Expr:
    return pl.col("attribute").str.replace_all(r"[\s-]+", "_").str.strip_chars_start(":")


def _hours() -> pl.Expr:
    return pl.col("value").cast(pl.Float64, strict=False)


def _only_on_a_dependency(name: str) -> Rule:
    return Rule(
        name,
        lambda: pl.col(name).is_null() | (_attribute() == v.DEPENDS_ON),
        "only a depends_on claim has one",
        "Leave it out",
    )


def statements_table(name: str, *, required: bool) -> TableSpec:
    """The table of a document's claims or an interview's statements."""
    return TableSpec(
        name,
        (
            Field("cell", Kind.ID, "What it is about: a cell, or a domain for a target.", True),
            Field(
                "attribute",
                Kind.ID,
                "Any name. `owner`, `status`, `recovery_target_hours`, `domain` and `depends_on` "
                "have meaning.",
                required=True,
            ),
            Field("value", Kind.ANY, "What is claimed.", required=True),
            Field("quote", Kind.TEXT, "The words that it rests on."),
            *LINK_FIELDS.values(),
            Field("holds", Kind.SWITCH, "`false` ends a `depends_on` or `domain` link."),
        ),
        rules=(
            Rule(
                "value",
                lambda: (
                    ~_attribute().is_in(_NAMES_AN_ID)
                    | (
                        ~pl.col("value").str.starts_with(NESTED)
                        & (pl.col("value").str.len_chars() <= 512)
                    )
                ),
                "it is not one id of up to 512 characters",
                "Make one claim for each",
            ),
            Rule(
                "value",
                lambda: (
                    (_attribute() != v.STATUS) | pl.col("value").str.to_lowercase().is_in(_STATUSES)
                ),
                "it is not a status",
                f"Use one of: {', '.join(_STATUSES)}",
            ),
            Rule(
                "value",
                lambda: (_attribute() != v.TARGET) | _hours().is_between(0, 1e9).fill_null(False),
                "it is not a number of hours",
                "Write it as 4 or 0.5",
            ),
            *(_only_on_a_dependency(field.name) for field in LINK_FIELDS.values()),
            Rule(
                "holds",
                lambda: pl.col("holds") | _attribute().is_in(LINKS),
                "only a depends_on or domain claim can be ended",
                "State the value that does hold",
            ),
        ),
        required=required,
    )


def statement_claims(rows: pl.DataFrame) -> pl.DataFrame:
    """Checked statements as claims."""
    rows = rows.with_columns(
        attribute=_attribute().replace(_CLAIMED), named=fold_column(rows["value"])
    )
    attribute = pl.col("attribute")
    is_link = attribute.is_in(LINKS)
    value = (
        pl.when(is_link)
        .then(pl.col("holds").fill_null(True).cast(pl.String))
        .when(attribute.is_in(_NAMES_AN_ID))
        .then("named")
        .when(attribute == v.TARGET)
        .then(_hours().cast(pl.String).str.strip_suffix(".0"))
        .otherwise(pl.col("value").str.strip_prefix(NESTED))
    )
    other = pl.when(is_link).then("named").otherwise(pl.lit(""))
    made = claims(rows, "cell", attribute, value, other, pl.col("weight"), pl.col("quote"))
    return pl.concat([made, *link_attribute_claims(rows, "cell", "named", pl.col("quote"))])


@dataclass
class StatedDraft:
    """A document or an interview. Its id is its source, and its content never changes."""

    claims: ClaimsDraft
    header: dict[str, Any]
    mend_known_id: str
    declares = ()

    @classmethod
    def of(
        cls, rows: pl.DataFrame, header: dict[str, Any], mend_known_id: str, org: Org
    ) -> "StatedDraft":
        """A draft of these checked statements."""
        stated = ClaimsDraft.of([statement_claims(rows)], "claim", None, org)
        return cls(stated, header, mend_known_id)

    @property
    def digest(self) -> str:
        return repr((self.header, self.claims.digest))

    def _notes(self) -> list[Note]:
        stated = self.claims.stated.sort(ROW)
        found = [
            f"{cell} {attribute} {other or value}" + " (ended)" * bool(other and value == v.ENDS)
            if attribute not in LINK_FIELDS
            else f"{cell} {v.DEPENDS_ON} {other} ({LINK_FIELDS[attribute].name} {value})"
            for cell, attribute, other, value in stated.select(
                "cell", "attribute", "other", pl.col("value").str.slice(0, 60)
            ).rows()
        ]
        texts = [counted(len(found), "claim") + (f": {listing(found)}" if found else "")]
        for name, why in _RESERVED.items():
            if _CLAIMED[name] in stated["attribute"]:
                texts.append(f"{name} {why}: kept as {_CLAIMED[name]}")
        texts += [
            f"'{attribute}' is kept, but has no meaning: did you mean '{known}'?"
            for attribute in stated["attribute"].unique(maintain_order=True)
            for known in _MEANINGFUL
            if attribute != known and is_misspelling(attribute, known)
        ]
        return [Note.open(text) for text in texts]

    def _outranked(self, log: LogContext, replaces: str | None) -> list[Note]:
        """Name the claims that lose, on the map, to a newer or stronger source."""
        held = log.held_claims([*self.claims.stated["attribute"].unique(), *_PLACING])
        held = held.filter(pl.col("origin") != f"document:{replaces or ''}")
        arriving = self.claims.as_landed(log)
        weighed = weigh_evidence(pl.concat([held, arriving], how="diagonal_relaxed")).claims
        own = weighed.filter("disputes", batch=len(log.state.batches) + 1)
        lost = own.select(FACT).sort(FACT).rows()
        names = [
            f"{cell} {attribute.lstrip(':')} {other}".strip() for cell, attribute, other in lost
        ]
        text = f"disputes a newer or stronger source, which stands: {listing(names)}"
        return [Note.open(text)] if names else []

    def plan(self, log: LogContext, replaces: str | None = None) -> Plan:
        """The records to append. Refuses a known id with other content."""
        batch = log.batch
        for known in unretracted(log.state.batches):
            if known.origin == batch.origin and known.digest == batch.digest:
                return Plan(already=f"it was already accepted, as batch {known.number}")
            if known.origin == batch.origin:
                raise Refusal(
                    f"batch {known.number} has this id and other content",
                    self.mend_known_id,
                    field=f"{batch.voice}_id",
                )
        return replace(self, claims=self.claims.without_people(log))._plan(log, replaces)

    def _plan(self, log: LogContext, replaces: str | None) -> Plan:
        domains = log.state.db.column(
            f"""SELECT DISTINCT if(attribute = '{v.DOMAIN}', other, cell) FROM source_claims
                WHERE attribute IN ('{v.DOMAIN}', '{v.DOMAIN_NAME}')"""
        )
        domains += self.claims.column("other", v.DOMAIN)
        references = set(self.claims.references()) - set(domains)
        notes = self._notes() + self._outranked(log, replaces)
        notes += self.claims.notes + log.undeclared(references)
        return Plan([self.claims.records], notes, dict(self.header))
