"""The critical path as a page sets it out."""

from itertools import zip_longest

from novuslens_pipeline.projection import views
from novuslens_pipeline.projection.read_model import ReadModel


def path_steps(model: ReadModel) -> list[views.Row]:
    """Each cell in order, with the link to the next."""
    cells = model.summary.critical_path.cells
    names, small = views.names(model, cells), {flag.cell for flag in model.summary.key_person}
    return [
        {"id": cell, "name": names[cell], "small": cell in small, "link": link}
        for cell, link in zip_longest(cells, views.path_links(model))
    ]
