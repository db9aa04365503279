"""Every import format."""

from novuslens_pipeline.importers.backstage import BACKSTAGE
from novuslens_pipeline.importers.eventlog import EVENTLOG

IMPORTERS = {importer.name: importer for importer in (BACKSTAGE, EVENTLOG)}
