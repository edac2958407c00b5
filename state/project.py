"""A project at one moment. It is never changed; a repair makes a new one."""

import hashlib
import json

from pydantic import BaseModel, ConfigDict, Field

from .paths import RelativePath


def digest_of(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True)


class StoredFile(Frozen):
    """A file whose body is in the store."""

    digest: str
    size: int
    executable: bool = False
    mode: int | None = Field(None, exclude_if=lambda mode: mode is None)
    """Its permissions, if it is the user's, or a program wrote it for its owner alone."""
    same_as: str = Field("", exclude_if=lambda name: not name)
    """Where links give one of a user's files several names: the first that is not a symbolic link, if any is not."""
    is_symlink: bool = Field(False, exclude_if=lambda is_symlink: not is_symlink)
    """Whether this name is a symbolic link to `same_as`."""


Tree = dict[RelativePath, StoredFile]


class InputFile(Frozen):
    path: RelativePath
    preview: str


class Project(Frozen):
    """What SAGE wrote, laid over the user's own files."""

    base: str | None = None
    """The digest of the stored `Tree` of the user's files: the inputs, or the folder under repair."""
    files: dict[RelativePath, str] = {}
    replaced: Tree = Field({}, exclude_if=lambda tree: not tree)
    """The tests and other files of a given change, which count as the user's own and not as written by SAGE."""
    deleted: list[RelativePath] = []
    entry_point: str = ""
    requirements: list[str] = []
    added: list[str] = []
    """Requirements that repairs asked for, which the imports of a generated project do not show."""
    dropped: list[str] = []
    """Names that repairs removed, which its imports must not bring back."""
    extras: list[str] = Field([], exclude_if=lambda names: not names)
    """Those of its own extras without which its tests do not load."""
    unlocked: list[str] = []
    """Packages that move on from their locked release, to the newest that the requirements allow."""
    requires_dist: list[str] | None = Field(None, exclude_if=lambda lines: lines is None)
    """What its build backend says that it requires, where no [project] table lists that."""

    @property
    def fingerprint(self) -> str:
        """Equal for projects that would run alike."""
        parts = [self.base, self.files, sorted(self.deleted), self.entry_point, sorted(self.requirements)]
        parts += [*sorted(self.unlocked), *(f"{path} {file.digest}" for path, file in sorted(self.replaced.items()))]
        return digest_of(json.dumps(parts, sort_keys=True).encode())


class Environment(Frozen):
    """The packages that a project's requirements resolved to, or why they did not."""

    python: str = ""
    pins: list[str] = []
    error: str = ""
    refused: bool = False
    """The error is about where a package comes from, which no repair may change."""

    @property
    def versions(self) -> dict[str, str]:
        return {name: version for name, _, version in (pin.partition("==") for pin in self.pins)}
