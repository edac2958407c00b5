"""What the user chose, in the terminal, the app, the Python API or an MCP call, for a new run or a stored one."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from ..config import Config
from ..llm.structured import describe_invalid
from ..state.errors import InputError
from ..state.jobs import job_named
from ..state.options import Options, Settings
from ..state.text import storable
from .requests import RunRequest


@dataclass(frozen=True)
class Choices:
    """It holds only what was given, so that the rest can come from `[tool.sage]`, or from the stored run."""

    options: Mapping[str, Any] = field(default_factory=dict)
    """Fields of `Options`. A list or a mapping is added to a stored run's own, where None removes a key."""
    settings: Mapping[str, Any] = field(default_factory=dict)
    """The same, for fields of `Settings`."""
    model: str | None = None
    base_url: str | None = None
    strong_model: str | None = None
    strong_base_url: str | None = None
    hint: str | None = None
    inputs: Sequence[Path] = ()
    since: str | None = None
    # For a stored run only
    bug: str | None = None
    right: Sequence[str] = ()
    """The user's rulings on unsettled tests, as `--right` takes them."""
    key_variable: str | None = None
    """The environment variable that holds the endpoint's key from now on."""
    files: Mapping[str, str] = field(default_factory=dict)
    """New text for some of the project's files."""

    @classmethod
    def of(cls, **named: Any) -> "Choices":
        """Each name is a field of `Options`, of `Settings` or of this class. None and [] stand for no choice."""
        given = {name: value for name, value in named.items() if value not in (None, [])}
        options = {name: given.pop(name) for name in Options.model_fields if name in given}
        settings = {name: given.pop(name) for name in Settings.model_fields if name in given}
        return cls(options, settings, **given)

    def __bool__(self) -> bool:
        return self != Choices()

    def request(
        self, task: str, goal: str = "", source: Path | None = None, packages: Sequence[str] = ()
    ) -> RunRequest:
        config, job = Config.load(), job_named(task)
        with refusing_invalid():
            options = Options(**self.options)
            settings = config.settings(
                self.base_url,
                self.model,
                use_model=job.from_scratch or (options.use_model and job.may_ask_a_model),
                strong_base_url=self.strong_base_url,
                strong_model=self.strong_model,
                **self.settings,
            )
        if self.options.get("candidates") == 1:  # a built-in model would otherwise get more
            options.without = [*options.without, "candidates"]
        hints = [storable(self.hint)] if self.hint else []
        warnings = config.key_warnings(settings.endpoint)
        return RunRequest(
            task, goal, options, settings, source, self.inputs, hints, warnings, packages=packages, since=self.since
        )


@contextmanager
def refusing_invalid() -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        raise InputError(f"An option is not valid: {describe_invalid(error)}.") from error
