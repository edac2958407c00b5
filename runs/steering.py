"""What the user may change when resuming or forking a run, and the settings that follow from it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError

from ..config import Config, key_for
from ..llm.models import check_endpoint
from ..llm.structured import describe_invalid
from ..state.errors import InputError
from ..state.options import Endpoint, Options, Settings

Values = TypeVar("Values", Options, Settings)

_OF_THE_SANDBOX = (
    *("timeout", "memory_mb", "max_processes", "max_file_mb", "pass_env"),
    *("allow_network", "allow_build", "allow_sources", "isolation", "python"),
)
_OF_THE_REQUEST = ("command", "expect_files", "expect_output")


@dataclass(frozen=True)
class Steering:
    max_iterations: int | None = None
    max_tokens: int | None = None
    model: str | None = None
    base_url: str | None = None
    hint: str | None = None
    files: dict[str, str] = field(default_factory=dict)
    """New text for some of the project's files."""
    strong_model: str | None = None
    strong_base_url: str | None = None
    key_variable: str | None = None
    """The environment variable that holds the endpoint's key from now on."""
    settings: Mapping[str, Any] = field(default_factory=dict)
    """New values for fields of `Settings`. A list or a mapping is added to the run's own; None removes a key."""
    options: Mapping[str, Any] = field(default_factory=dict)
    """The same, for fields of `Options`."""
    inputs: Sequence[Path] = field(default_factory=list)
    bug: str | None = None

    @property
    def changes_the_request(self) -> bool:
        return bool(self.inputs or self.bug) or any(name in self.options for name in _OF_THE_REQUEST)

    @property
    def changes_the_sandbox(self) -> bool:
        return any(name in self.settings for name in _OF_THE_SANDBOX)

    @property
    def outdates_a_verdict(self) -> bool:
        """Whether a run that is verified has something left to do."""
        asks_for_more = "candidates" in self.options or "apply" in self.settings or "branch" in self.settings
        return self.changes_the_request or self.changes_the_sandbox or asks_for_more

    def new_options(self, options: Options) -> Options:
        budgets = {"max_iterations": self.max_iterations, "max_tokens": self.max_tokens}
        given: dict[str, Any] = {name: value for name, value in budgets.items() if value is not None}
        if self.model or self.base_url or self.key_variable:
            given["use_model"] = True
        if "candidates" in self.options:
            given["without"] = [name for name in options.without if name != "candidates"]
        return _changed(options, {**given, **self.options})

    def new_settings(self, settings: Settings, config: Config) -> Settings:
        old, endpoint = settings.endpoint, self._endpoint(settings.endpoint, config)
        strong = settings.strong_endpoint
        if self.strong_model or self.strong_base_url:
            url = self.strong_base_url or (strong.base_url if strong and strong.base_url != old.base_url else None)
            strong = config.strong_endpoint(endpoint, url, self.strong_model or (strong.model if strong else None))
        elif strong and strong.base_url == old.base_url:
            strong = endpoint.model_copy(update={"model": strong.model})
        update: dict[str, Any] = {"endpoint": endpoint, "strong_endpoint": strong}
        if self.model:
            update["role_models"] = {}
        if "apply" in self.settings:
            update |= {"output_dir": None, "branch": None}
        elif "branch" in self.settings:
            update["apply"] = False
        return _changed(settings.model_copy(update=update), self.settings)

    def _endpoint(self, old: Endpoint, config: Config) -> Endpoint:
        endpoint = old
        if self.base_url or (self.model and (old.base_url is None or self.model.lower().endswith(".gguf"))):
            endpoint = config.endpoint(self.base_url, self.model or (old.model if old.base_url else None))
        elif self.model:
            endpoint = old.model_copy(update={"model": self.model})
        if self.model or self.base_url:
            check_endpoint(endpoint)
        if self.key_variable:
            return endpoint.model_copy(update={"key_variable": self.key_variable, "key_file": None})
        return _with_todays_key(endpoint, config)


def _with_todays_key(endpoint: Endpoint, config: Config) -> Endpoint:
    """A run that has no key takes the one that a new run would send to the same endpoint."""
    if endpoint.base_url is None or key_for(endpoint):
        return endpoint
    usual = config.endpoint(None, endpoint.model)
    return usual if usual.base_url == endpoint.base_url and usual.key_variable else endpoint


def _changed(values: Values, changes: Mapping[str, Any]) -> Values:
    fields: dict[str, Any] = values.model_dump()
    fields |= {name: _joined(fields[name], value) for name, value in changes.items()}
    try:
        return values.model_validate(fields)
    except ValidationError as error:
        raise InputError(f"An option is not valid: {describe_invalid(error)}.") from error


def _joined(old: Any, new: Any) -> Any:
    if isinstance(new, list):
        return list(dict.fromkeys([*old, *new]))
    if isinstance(new, dict):
        return {key: value for key, value in (old | new).items() if value is not None}
    return new
