"""The library kind."""

from ..workspace.files import ProjectFiles
from .kind import Kind


class Library(Kind):
    def detect(self, files: ProjectFiles, entry_point: str) -> str | None:
        return None
