"""A project's usual options, from `[tool.sage]` in its pyproject.toml. What the user gives beats them."""

import difflib
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from ..reading import SETTINGS_MB, read_file
from ..state.errors import InputError
from ..state.options import KindName, Options, Required, Settings
from ..state.paths import RelativePath
from ..state.text import decode
from ..state.trust import NOT_FROM_PYPROJECT, PYPROJECT_NAME, sage_table
from ..workspace.commits import Difference

_ONE_OR_MORE = BeforeValidator(lambda value: [value] if isinstance(value, str) else value)
_Words = Annotated[str, Field(pattern=r"\S")]
_OPTIONS_BY_KEY = {"expect_file": "expect_files", "search_time": "search_seconds"}
_ABOUT_THE_COMMAND = ("command", "kind", "expect_output", "expect_file")


class _Table(BaseModel):
    """Named as the flags are. The folder may be a stranger's, so what it can make the user spend is bounded."""

    model_config = ConfigDict(extra="forbid", strict=True)

    command: _Words | None = None
    kind: KindName | None = None
    expect_output: Annotated[list[_Words], _ONE_OR_MORE] = []
    expect_file: Annotated[list[RelativePath], _ONE_OR_MORE] = []
    require: Required | None = None
    timeout: float | None = Field(None, gt=0, le=3600)
    search_time: float | None = Field(None, gt=0, le=3600)
    max_iterations: int | None = Field(None, ge=1, le=100)
    max_tokens: int | None = Field(None, ge=1, le=2_000_000)
    migrate_tests: bool = False
    no_model: bool = False


def with_project_options(
    source: Path | None, goal: str, options: Options, settings: Settings, difference: Difference | None = None
) -> tuple[Options, Settings, list[str]]:
    """With warnings about what the table may not say. A change that is audited cannot give its own."""
    if source is None or not (path := source / PYPROJECT_NAME).is_file():
        return options, settings, []
    try:
        table = sage_table(
            decode(difference.as_committed(PYPROJECT_NAME) if difference else read_file(path, SETTINGS_MB))
        )
    except ValueError as error:
        raise InputError(f"[tool.sage] in {path} cannot be read: {error}.") from error
    table = {key.replace("-", "_"): value for key, value in table.items()}
    refused = sorted(key for key in table if key.replace("_", "-") in NOT_FROM_PYPROJECT)
    values = _checked({key: value for key, value in table.items() if key not in refused}, str(path))
    if options.command not in (None, values.get("command")):
        values = {key: value for key, value in values.items() if key not in _ABOUT_THE_COMMAND}
    if (timeout := values.pop("timeout", None)) and not settings.timeout_is_given:
        settings = settings.model_copy(update={"timeout": timeout, "timeout_is_given": True})
    if values.pop("no_model", False) and not goal:
        values["use_model"] = False
    usual = {_OPTIONS_BY_KEY.get(key, key): value for key, value in values.items()}
    given = {name for name in options.model_fields_set if getattr(options, name) not in (None, [])}
    options = options.model_copy(update={name: usual[name] for name in usual.keys() - given})
    names = ", ".join(refused).replace("_", "-")
    warnings = [f"Ignored {names} in [tool.sage]: only a flag may say that, not a folder."] if refused else []
    return options, settings, warnings


def _checked(table: dict[str, Any], path: str) -> dict[str, Any]:
    try:
        return _Table.model_validate(table).model_dump(exclude_unset=True)
    except ValidationError as error:
        fault = error.errors()[0]
        key, known = str(fault["loc"][0]).replace("_", "-"), [name.replace("_", "-") for name in _Table.model_fields]
        if fault["type"] != "extra_forbidden":
            raise InputError(f"{key} in [tool.sage] of {path} is not valid: {fault['msg']}.") from error
        near = difflib.get_close_matches(key, known, 1)
        advice = f"Did you mean {near[0]}?" if near else f"It takes {', '.join(known)}."
        raise InputError(f"[tool.sage] in {path} has no option {key}. {advice}") from error
