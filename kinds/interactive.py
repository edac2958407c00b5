"""The interactive kind."""

from ..workspace.files import ProjectFiles
from .kind import Kind


class Interactive(Kind):
    def detect(self, files: ProjectFiles, entry_point: str) -> str | None:
        return None
