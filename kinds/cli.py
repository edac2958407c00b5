"""The cli kind."""

from ..workspace.files import ProjectFiles
from .kind import Kind


class Cli(Kind):
    def detect(self, files: ProjectFiles, entry_point: str) -> str | None:
        return None
