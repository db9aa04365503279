"""Every input. Assets, sensors, commands, reference docs and the contract test all follow this."""

from novuslens_pipeline.inputs.estate import ESTATE
from novuslens_pipeline.inputs.org_chart import ORG_CHART
from novuslens_pipeline.inputs.people import PEOPLE
from novuslens_pipeline.inputs.taxonomy import TAXONOMY
from novuslens_pipeline.inputs.telemetry import TELEMETRY

INPUTS = {
    described.name: described for described in (PEOPLE, ORG_CHART, ESTATE, TAXONOMY, TELEMETRY)
}
