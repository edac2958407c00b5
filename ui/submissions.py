"""What the forms submit, as runs for a background process to start."""

import os
import re
import secrets
import shlex
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from importlib.resources import files
from pathlib import Path, PurePosixPath

from ..config import Config
from ..runs.background import Start
from ..runs.earlier import unrecorded_expectations
from ..runs.exports import delivered_files
from ..runs.requests import RunRequest
from ..runs.steering import Steering
from ..state.errors import InputError
from ..state.jobs import job_named
from ..state.options import Options, Settings
from ..state.paths import inside_project
from ..state.text import storable
from ..store.runs import StoredRun
from ..workspace.delivery import deliver, folder_for


def lines_of(text: str) -> list[str]:
    return [line.strip() for line in storable(text).splitlines() if line.strip()]


def unquoted(pasted: str) -> str:
    """A file manager puts quotes around a path that it copies, and a terminal may put backslashes before its spaces."""
    text = pasted.strip()
    if (text.startswith(("'", '"')) or "\\ " in text) and not os.path.lexists(text):
        with suppress(ValueError):
            [text] = shlex.split(text)
    return text


def expected_files(text: str) -> list[str]:
    try:
        return [inside_project(PurePosixPath(unquoted(line)).as_posix()) for line in lines_of(text)]
    except ValueError as error:
        raise InputError(f"The expected file {error}.") from error


def check_range(label: str, number: int | None, least: int, most: int) -> None:
    """A field with bounds of its own goes on showing a number outside them, and hands over its last good one."""
    if number is not None and not least <= number <= most:
        raise InputError(f"“{label}” must be from {least:,} to {most:,}.")


def new_folder(name: str) -> str:
    """Runs that have not delivered yet hold no folder, so a free name is not enough to keep them apart."""
    folder = folder_for(name, Config.load().home / "projects")
    return f"{folder}-{secrets.token_hex(2)}"


def safely_named(uploads: Iterable[tuple[str, bytes]]) -> dict[str, bytes]:
    """A browser may send any name. Ordinary ones stay as they are, because the goal refers to them."""
    named: dict[str, bytes] = {}
    for given, body in uploads:
        last_part = re.split(r"[/\\]", given)[-1]
        name = re.sub(r"[^\w .,+@()-]", "_", last_part).lstrip("- ").rstrip(". ") or "upload"
        stem, suffix = _clipped(PurePosixPath(name).stem, 150), _clipped(PurePosixPath(name).suffix, 30)
        name, number = stem + suffix, 1
        while name.lower() in map(str.lower, named):
            number += 1
            name = f"{stem}-{number}{suffix}"
        named[name] = body
    return named


def _clipped(text: str, most_bytes: int) -> str:
    return text.encode()[:most_bytes].decode(errors="ignore")


def build(goal: str, options: Options, settings: Settings, uploads: Iterable[tuple[str, bytes]] = ()) -> Start:
    return Start(_request("run", goal, options, settings), safely_named(uploads))


def fix(folder: str, options: Options, settings: Settings, bug: str = "") -> Start:
    if not (path := unquoted(folder)):
        raise InputError("Give the path of the folder or script to fix.")
    source = Path(os.path.expanduser(path)).absolute()  # noqa: PTH111  (Path.expanduser raises for an unknown user)
    return Start(_request("fix", bug.strip(), options, settings, source))


def demonstration() -> Start:
    """With lessons off, the same rules make the same repairs each time."""
    folder = Config.load().home / "demonstration" / "river-gauge"
    folder.mkdir(parents=True, exist_ok=True)
    for file in (files(__package__) / "demonstration").iterdir():
        (folder / file.name.removesuffix(".txt")).write_bytes(file.read_bytes())
    return fix(str(folder), Options(use_model=False, without=["lessons"]), Config.load().settings(use_model=False))


def next_change(run: StoredRun, wish: str, steering: Steering | None = None) -> Start:
    """A change to what the run delivered, with its expectations, kind, model and limits, into a new folder."""
    config, state, steering = Config.load(), run.state(), steering or Steering()
    source = Path(state.output_dir)
    if not state.output_dir or not source.is_dir():
        project = delivered_files(state, run.blobs)
        source = deliver(project, state.spec, config.home / "projects" / f"sage-{run.id}", run.id)
    if "candidates" in steering.options:
        raise InputError("A change has one draft, so leave “Candidates” as it was.")
    kept = {"max_iterations", "max_tokens", "command", "kind"}
    chosen = steering.new_options(Options(**state.options.model_dump(include=kept)))
    options = Options(**chosen.model_dump(include={*kept, *steering.options}))  # the rest give way to [tool.sage]
    if state.kind != "script":  # which is also what a project is when nothing says otherwise
        options = options.model_copy(update={"kind": state.kind})
    settings = run.settings().model_copy(
        update={"isolation": config.isolation, "apply": False, "branch": None, "source_dir": None}
    )
    if not state.options.use_model:
        settings.endpoint = config.endpoint(None, None)
    request = _request("change", wish, options, steering.new_settings(settings, config), source)
    hints = [text for text in (steering.hint, steering.bug) if text]
    earlier = unrecorded_expectations(state, run.blobs)
    return Start(replace(request, inputs=steering.inputs, hints=hints, earlier=earlier))


def _request(task: str, goal: str, options: Options, settings: Settings, source: Path | None = None) -> RunRequest:
    name = source.stem if source and not job_named(task).needs_words else goal
    settings = settings.model_copy(update={"output_dir": new_folder(name)})
    if not options.use_model:
        settings.strong_endpoint = None  # or a later change would inherit one that has no URL
    return RunRequest(task, goal, options, settings, source, warnings=Config.load().key_warnings(settings.endpoint))
