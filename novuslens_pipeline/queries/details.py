"""What the read model knows about one cell or link, and how it knows."""

from novuslens_pipeline.model import vocabulary as v
from novuslens_pipeline.projection.read_model import ReadModel
from novuslens_pipeline.queries.scopes import with_names
from novuslens_pipeline.queries.views import Row, findings, names, query, typed

LISTED_AT_MOST = 30
HELD_LISTED = 12
_CITED = """SELECT cell, attribute, other, value, evidence, stands, disputes, source, scope, quote,
                   speaker, title, stale AND happened_at IS NULL AS stale, received_at,
                   coalesce(happened_at, CASE WHEN dated THEN as_of END) AS date
            FROM claims JOIN sources USING (batch)"""


def _neighbours(model: ReadModel, cell: str, own_end: str, other_end: str) -> list[Row]:
    return model.db.dicts(
        f"""SELECT id, name, from_cell, to_cell, weight, evidence, count(*) OVER () AS total
            FROM dependencies JOIN cells ON id = {other_end} WHERE {own_end} = $cell
            ORDER BY weight DESC, id LIMIT {LISTED_AT_MOST}""",
        cell=cell,
    )


def _held(model: ReadModel, cell: str, by: str) -> list[Row]:
    return model.db.dicts(
        f"""SELECT id, name, count(*) OVER () AS total FROM cells WHERE {by} = $cell
            ORDER BY lower(name), id LIMIT {HELD_LISTED}""",
        cell=cell,
    )


def cell_details(model: ReadModel, cell: str) -> Row:
    facts: dict[str, list[Row]] = {}
    domains = dict(model.db.rows("SELECT id, name FROM domains"))
    for claim in query(
        model,
        f"""{_CITED} WHERE cell = $cell AND attribute NOT IN $elsewhere
            ORDER BY attribute NOT IN ('{v.LISTED}', '{v.SEEN}'), ltrim(attribute, ':'), other,
                     NOT stands, source""",
        cell=cell,
        elsewhere=[v.DEPENDS_ON, v.WEIGHT, v.KIND, *v.ABOUT_A_DOMAIN],
    ):
        attribute, other = claim["attribute"], claim["other"]
        if attribute in (v.LISTED, v.SEEN):
            attribute, claim["value"], claim["stands"] = "declared by", claim["source"], True
        elif other:
            has_ended = claim["value"] == v.ENDS
            claim["value"] = domains.get(other, other) if attribute == v.DOMAIN else other
            claim["value"] += " (ended)" * has_ended
        else:
            claim["value"] = typed(attribute.lstrip(":"), claim["value"])
        facts.setdefault(attribute.lstrip(":"), []).append(claim)
    references = [claim for key in (v.OWNER, v.PARENT) for claim in facts.get(key, [])]
    named = names(model, [claim["value"] for claim in references])
    for claim in references:
        claim["value"] = named[claim["value"]]
    [own] = with_names(model, model.db.dicts("FROM cells WHERE id = $cell", cell=cell))
    return own | {
        "facts": facts,
        "relies_on": _neighbours(model, cell, "from_cell", "to_cell"),
        "relied_on_by": _neighbours(model, cell, "to_cell", "from_cell"),
        "scores": model.db.dicts("FROM scores WHERE cell = $cell ORDER BY dimension", cell=cell),
        "activity": query(model, "FROM activity WHERE cell = $cell ORDER BY action", cell=cell),
        "findings": findings(model, cell=cell, limit=LISTED_AT_MOST),
        "on_the_map": model.db.column(
            "SELECT id FROM cells WHERE id IN ($a, $b)", a=own[v.OWNER], b=own[v.PARENT]
        ),
        "owns": _held(model, cell, v.OWNER),
        "units": _held(model, cell, v.PARENT),
    }


def link_details(model: ReadModel, start: str, end: str) -> Row | None:
    ends = {"start": start, "end": end}
    found = model.db.dicts(
        """SELECT dependencies.*, a.name AS from_name, b.name AS to_name,
                  log2(1 + handoffs) AS from_handoffs, log10(1 + calls) AS from_calls
           FROM dependencies JOIN cells a ON a.id = from_cell JOIN cells b ON b.id = to_cell
           WHERE from_cell = $start AND to_cell = $end""",
        **ends,
    )
    if not found:
        return None
    claims = query(
        model,
        f"""{_CITED} WHERE cell = $start AND other = $end
            AND attribute IN ('{v.DEPENDS_ON}', '{v.WEIGHT}')
            ORDER BY attribute DESC, NOT stands, source""",
        **ends,
    )
    for claim in claims:
        words = {v.HOLDS: "the link holds", v.ENDS: "the link has ended"}
        claim["value"] = words.get(claim["value"], f"weight {claim['value'].removesuffix('.0')}")
    measured = "FROM measured_links WHERE from_cell = $start AND to_cell = $end ORDER BY source"
    return found[0] | {
        "claims": claims,
        "measured": query(model, measured, **ends),
        "findings": [f for f in findings(model, cell=start) if f["cells"] == [start, end]],
    }


def agents(model: ReadModel) -> list[Row]:
    rows = model.db.dicts(
        """SELECT id, name, status, owner, parent, domains, cells.stale,
                  value AS allowed, source
           FROM cells JOIN facts ON cell = id AND attribute = 'allowed' AND kind = 'agent'
           ORDER BY id"""
    )
    acts: dict[str, list[Row]] = {}
    for act in query(model, "FROM activity ORDER BY action"):
        acts.setdefault(act["cell"], []).append(act)
    for row in rows:
        row["allowed"] = typed("allowed", row["allowed"])
        row["activity"] = acts.get(row["id"], [])
    return with_names(model, rows)
