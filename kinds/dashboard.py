"""The dashboard kind."""

from ..workspace.files import ProjectFiles
from .kind import Kind


class Dashboard(Kind):
    def detect(self, files: ProjectFiles, entry_point: str) -> str | None:
        return None
