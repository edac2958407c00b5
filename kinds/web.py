"""The web kind."""

from ..workspace.files import ProjectFiles
from .kind import Kind


class Web(Kind):
    def detect(self, files: ProjectFiles, entry_point: str) -> str | None:
        return None
