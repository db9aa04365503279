"""What `workspace.yaml` loads."""

from novuslens_pipeline.orchestration.build import build_definitions

defs = build_definitions()
