"""The code location, built from the registries."""

import dagster as dg

from novuslens_pipeline.base.home import Home
from novuslens_pipeline.base.settings import load_settings
from novuslens_pipeline.ingest.readers import READERS
from novuslens_pipeline.orchestration.input_assets import asset_name, input_asset
from novuslens_pipeline.orchestration.pass_assets import pass_assets
from novuslens_pipeline.orchestration.resources import caller_resource
from novuslens_pipeline.orchestration.sensors import folder_sensor, history_sensor, pass_sensors


def build_definitions() -> dg.Definitions:
    seconds = load_settings(Home.from_environment()).projection_seconds
    taking = {name: input_asset(reader) for name, reader in READERS.items()}
    projection = pass_assets([asset_name(reader) for reader in READERS.values()])
    sensors = [folder_sensor(READERS[name], asset) for name, asset in taking.items()]
    sensors += pass_sensors(projection, seconds)
    assets = [*taking.values(), projection]
    return dg.Definitions(
        assets=assets,
        sensors=[*sensors, history_sensor(assets, sensors)],
        resources={"caller": caller_resource(), "io_manager": dg.mem_io_manager},
        # A process for each step would triple the time to take a file.
        executor=dg.in_process_executor,
    )
