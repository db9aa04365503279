"""The read model as a network of needs, for what is worked out when it is asked for."""

from collections.abc import Iterable

from novuslens_pipeline.model import vocabulary as v
from novuslens_pipeline.model.domain import Domain, StoredDomain
from novuslens_pipeline.projection.read_model import ReadModel
from novuslens_pipeline.twin.stopping.network import Need, Network

_NEEDS = f"""SELECT from_cell, to_cell, role = '{v.ESSENTIAL}', "group", needed, failover_hours
             FROM dependencies WHERE (role = '{v.ESSENTIAL}' OR "group" IS NOT NULL)"""
# SQL for the cells that the domain `$domain` relies on.
RELIED_ON = "(SELECT unnest(relies_on) FROM domains WHERE id = $domain)"


def _own_cells(domains: Iterable[Domain]) -> dict[str, list[str]]:
    return {domain.id: sorted({*domain.cells} - {*domain.supporting_cells}) for domain in domains}


def whole_network(model: ReadModel) -> Network:
    """Every active cell, and every domain."""
    cells = model.db.column(f"SELECT id FROM cells WHERE status = '{v.ACTIVE}' ORDER BY id")
    links = model.db.rows(f"{_NEEDS} ORDER BY from_cell, to_cell")
    return Network(cells, map(Need._make, links), _own_cells(model.select(Domain, "ORDER BY id")))


def domain_network(model: ReadModel, domain: StoredDomain) -> Network:
    """One domain, and what it relies on."""
    links = model.db.rows(
        f"{_NEEDS} AND from_cell IN {RELIED_ON} ORDER BY from_cell, to_cell", domain=domain.id
    )
    return Network(domain.relies_on, map(Need._make, links), _own_cells([domain]))
