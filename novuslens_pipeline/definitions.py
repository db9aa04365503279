"""What `workspace.yaml` loads."""

from novuslens_pipeline.orchestration.building import build_definitions

defs = build_definitions()
