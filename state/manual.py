"""What a project's owner must know to use it: its purpose, its settings and some examples."""

import re

from pydantic import ConfigDict, field_validator

from .project import Frozen
from .text import one_line

DOTENV_EXAMPLE = ".env.example"
_NOT_A_PROJECTS_OWN = re.compile(r"(SAGE_|PYTHON|PYTEST|LD_|BASH|UV_|PIP_|COVERAGE).*|PATH|HOME|TMPDIR|PORT|ENV|IFS")


class Setting(Frozen):
    """An environment variable that the program reads."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    name: str
    example: str = ""
    secret: bool = False
    purpose: str = ""

    @field_validator("example", "purpose", mode="before")
    @classmethod
    def _as_one_line(cls, text: object) -> object:
        return one_line(text) if isinstance(text, str) else text or ""

    @property
    def may_be_given(self) -> bool:
        """Others would steer Python or the tests, and not the program."""
        return bool(re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", self.name)) and not _NOT_A_PROJECTS_OWN.fullmatch(self.name)

    @property
    def is_postgres(self) -> bool:
        return bool(re.match(r"postgres(ql)?(\+\w+)?://", self.example))

    @property
    def is_an_address(self) -> bool:
        return "://" in self.example or bool(re.search("HOST|SERVER|_PORT", self.name))

    @property
    def leads_outside(self) -> bool:
        """Whether a run with the network would send it somewhere, or connect to it."""
        return self.secret or self.is_an_address


class Manual(Frozen):
    description: str = ""
    settings: list[Setting] = []
    examples: list[str] = []
    """Shell lines, which follow one another."""
    calls_outside: bool = False

    def followed_by(self, later: "Manual") -> "Manual":
        settings = {setting.name: setting for setting in (*self.settings, *later.settings) if setting.may_be_given}
        repeats_them = later.examples[: len(self.examples)] == self.examples
        return Manual(
            description="\n".join(filter(None, dict.fromkeys([*self.description.split("\n"), later.description]))),
            settings=list(settings.values()),
            examples=later.examples if repeats_them else [*self.examples, *later.examples],
            calls_outside=self.calls_outside or later.calls_outside,
        )


class Example(Frozen):
    """A line of the README, as it ran."""

    command: str
    output: str = ""
    exit_code: int | None = None
    """None if it was not run, or never ended."""
