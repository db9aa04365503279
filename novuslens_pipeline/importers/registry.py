"""Every import format."""

from novuslens_pipeline.importers.agent_card import AGENT_CARD
from novuslens_pipeline.importers.archimate.importer import ARCHIMATE
from novuslens_pipeline.importers.aws_config.importer import AWS_CONFIG
from novuslens_pipeline.importers.backstage.importer import BACKSTAGE
from novuslens_pipeline.importers.bia.importer import BIA
from novuslens_pipeline.importers.dora.importer import DORA
from novuslens_pipeline.importers.eventlog import EVENTLOG
from novuslens_pipeline.importers.incidents.importer import INCIDENTS
from novuslens_pipeline.importers.scim.importer import SCIM
from novuslens_pipeline.importers.servicenow.importer import SERVICENOW
from novuslens_pipeline.importers.terraform.importer import TERRAFORM
from novuslens_pipeline.importers.traces.jaeger import JAEGER
from novuslens_pipeline.importers.traces.otlp import OTLP

_ALL = (
    BACKSTAGE,
    EVENTLOG,
    TERRAFORM,
    AWS_CONFIG,
    OTLP,
    JAEGER,
    SCIM,
    INCIDENTS,
    SERVICENOW,
    BIA,
    DORA,
    ARCHIMATE,
    AGENT_CARD,
)
IMPORTERS = {importer.name: importer for importer in _ALL}
