"""What `sage upgrade` is asked to move, and where to."""

from .project import Frozen


class Upgrade(Frozen):
    packages: list[str] = []
    """With none, and no other Python, everything moves."""
    moves_python: bool = False
    own_python: str | None = None
    """The version or range that the project came with. None is SAGE's own."""
    targets: dict[str, str] = {}
    """The release of each package that was tried first."""
    floors: dict[str, str] = {}
    """The newest release of each package for the oldest Python that the project supports."""
    obstacles: dict[str, str] = {}
    """Why a package that was to move cannot even be tried at its newest release."""

    @property
    def moves_everything(self) -> bool:
        return not (self.packages or self.moves_python)
