"""What a page opens on."""

from itertools import zip_longest

from novuslens_pipeline.projection.read_model import ReadModel
from novuslens_pipeline.queries import views


def path_steps(model: ReadModel) -> list[views.Row]:
    """Each cell in order, with the link to the next."""
    cells = model.summary.critical_path.cells
    names, small = views.names(model, cells), {flag.cell for flag in model.summary.key_person}
    return [
        {"id": cell, "name": names[cell], "small": cell in small, "link": link}
        for cell, link in zip_longest(cells, views.path_links(model))
    ]


def count_findings(model: ReadModel, status: str) -> int:
    """How many findings are open, or how many are resolved."""
    return int(model.db.value("SELECT count(*) FROM findings WHERE status = $s", s=status))


def varied_findings(model: ReadModel, most: int) -> list[views.Row]:
    """The first open finding of each kind, then the second, so that no kind crowds out the rest."""
    counts = model.db.rows(
        f"""SELECT kind, count(*) FROM (
                SELECT kind, rank FROM findings WHERE status = 'open'
                ORDER BY row_number() OVER (PARTITION BY kind ORDER BY rank), rank LIMIT {most})
            GROUP BY kind ORDER BY min(rank)"""
    )
    return [
        finding
        for kind, count in counts
        for finding in views.findings(model, kind=kind, status="open", limit=count)
    ]
