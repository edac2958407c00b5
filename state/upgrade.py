"""What `sage upgrade` is asked to move, and where to."""

from .diagnosis import Failure
from .project import Environment, Frozen, Project


class Hold(Frozen):
    """What the upgraded project did when one package that is held back was let go."""

    needs: list[str] = []
    """The other releases that had to move with it."""
    failure: Failure | None = None
    """None if it passed."""
    failed_tests: list[str] = []
    changed_output: str = ""
    """What the original gave, and what this did."""
    was_migrated: bool = False
    """Whether a migration was tried for this failure."""
    changed_by_migration: str = ""
    """As `changed_output`, for such a migration."""


class Stage(Frozen):
    """A part of an upgrade that passes by itself."""

    attempt: int
    """Whose code it has."""
    project: Project
    environment: Environment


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
    holds: dict[str, Hold] = {}
    requirements: list[str] = []
    """As they are delivered."""
    stages: list[Stage] = []
    """On the way to the result, for the commits of a branch."""

    @property
    def moves_everything(self) -> bool:
        return not (self.packages or self.moves_python)
