"""Every import format."""

from novuslens_pipeline.importers.agent_card import AGENT_CARD
from novuslens_pipeline.importers.aws_config import AWS_CONFIG
from novuslens_pipeline.importers.backstage import BACKSTAGE
from novuslens_pipeline.importers.eventlog import EVENTLOG
from novuslens_pipeline.importers.incidents import INCIDENTS
from novuslens_pipeline.importers.jaeger import JAEGER
from novuslens_pipeline.importers.otlp import OTLP
from novuslens_pipeline.importers.scim import SCIM
from novuslens_pipeline.importers.terraform import TERRAFORM

_ALL = (BACKSTAGE, EVENTLOG, TERRAFORM, AWS_CONFIG, OTLP, JAEGER, SCIM, INCIDENTS, AGENT_CARD)
IMPORTERS = {importer.name: importer for importer in _ALL}
