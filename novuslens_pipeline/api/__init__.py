"""The Python interface: one method for each thing that a user can do."""

from novuslens_pipeline.api.installation import NovusLens
from novuslens_pipeline.api.organisation import Organisation
from novuslens_pipeline.api.session import MapNotCurrent, Session

__all__ = ["MapNotCurrent", "NovusLens", "Organisation", "Session"]
