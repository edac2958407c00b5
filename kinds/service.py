"""The service kind."""

from ..workspace.files import ProjectFiles
from .kind import Kind


class Service(Kind):
    def detect(self, files: ProjectFiles, entry_point: str) -> str | None:
        return None
