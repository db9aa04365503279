"""The installation's Dagster instance."""

from pathlib import Path

import dagster as dg
import yaml

from novuslens_pipeline.base.files import locked, write_atomically
from novuslens_pipeline.base.home import Home
from novuslens_pipeline.base.settings import load_settings

_CONFIG = b"""\
# Written by NovusLens, which puts it back as it was. For a deployment of your own, see the
# setting dagster_home.
telemetry: {enabled: false}
nux: {enabled: false}
# Nothing that a library prints while it reads a people file may be kept.
compute_logs: {module: dagster._core.storage.noop_compute_log_manager, class: NoOpComputeLogManager}
run_coordinator:
  module: dagster._core.run_coordinator
  class: QueuedRunCoordinator
  config: {max_concurrent_runs: 4, dequeue_interval_seconds: 1}
sensors: {use_threads: true, num_workers: 4}
# history_sensor purges ticks. Left to Dagster, it would cost every tick two more queries.
retention: {sensor: {purge_after_days: -1}}
"""


def _own_config(path: Path) -> bytes:
    storage = {
        "module": "novuslens_pipeline.orchestration.tick_storage",
        "class": "TickStorage",
        "config": {"base_dir": str(path / "schedules")},
    }
    return _CONFIG + yaml.safe_dump({"schedule_storage": storage}).encode()


def own_dagster_home(home: Home) -> Path:
    return home.path / "dagster"


def dagster_home(home: Home) -> Path:
    """`DAGSTER_HOME` is not followed: it may well belong to another project of the same user."""
    chosen = load_settings(home).dagster_home
    return home.path / Path(chosen).expanduser() if chosen else own_dagster_home(home)


def open_instance(home: Home) -> dg.DagsterInstance:
    home.create()
    path = dagster_home(home)
    # Two processes that make the instance's databases at once trip over each other.
    with locked(home.lock_file("dagster")):
        config, wanted = path / "dagster.yaml", _own_config(path)
        if path == own_dagster_home(home) and not (
            config.exists() and config.read_bytes() == wanted
        ):
            path.mkdir(exist_ok=True)
            write_atomically(config, wanted)
        instance = dg.DagsterInstance.from_config(str(path))
        instance.get_runs_count()
        return instance
