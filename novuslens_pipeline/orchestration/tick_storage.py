"""The name by which a home's `dagster.yaml` knows the tick storage."""

from novuslens_pipeline.orchestration.instance.tick_storage import TickStorage

__all__ = ["TickStorage"]
