"""What the sandbox gets in place of a project's `.env` files."""

from string import Template
from typing import Literal

from .paths import RelativePath
from .project import Frozen

MAIN_DOTENV = ".env"


class StandIns(Frozen):
    files: dict[RelativePath, dict[str, str]] = {}
    """Each file's settings, with a made-up value wherever there may have been a secret."""
    replaced: list[str] = []
    """The names of those with a made-up value."""
    given_as: Literal["files", "files and variables", "nothing"] = "files"

    @property
    def variables(self) -> dict[str, str]:
        """As `source .env` sets them."""
        variables: dict[str, str] = {}
        for name, value in self.files.get(MAIN_DOTENV, {}).items():
            variables[name] = Template(value).safe_substitute(variables)
        return variables

    @property
    def settings(self) -> list[tuple[str, str]]:
        return [setting for file in self.files.values() for setting in file.items()]
