"""What the forms submit, as runs for a background process to start."""

import os
import re
import secrets
import shlex
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path, PurePosixPath

from ..config import Config
from ..runs.background import Start
from ..runs.choices import Choices
from ..runs.exports import delivered_files
from ..runs.past_expectations import unrecorded_expectations
from ..runs.requests import RunRequest
from ..runs.resuming import new_options, new_settings
from ..state.errors import InputError
from ..state.jobs import job_named
from ..state.options import Options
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


def pasted_path(text: str) -> Path:
    return Path(os.path.expanduser(text))  # noqa: PTH111  (Path.expanduser raises for an unknown user)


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


def build(goal: str, choices: Choices, uploads: Iterable[tuple[str, bytes]] = ()) -> Start:
    return Start(_into_a_new_folder(choices.request("run", goal), goal), safely_named(uploads))


def on_folder(task: str, folder: str, choices: Choices, words: str = "", packages: Sequence[str] = ()) -> Start:
    if not (path := unquoted(folder)):
        raise InputError(f"Give the path of the folder or script to {task}.")
    source = pasted_path(path).absolute()
    request = choices.request(task, words.strip(), source, packages)
    return Start(_into_a_new_folder(request, source.stem) if job_named(task).delivers else request)


def next_change(run: StoredRun, wish: str, choices: Choices) -> Start:
    """A change to what the run delivered, with its expectations, kind, model and limits, into a new folder."""
    config, state = Config.load(), run.state()
    source = Path(state.output_dir)
    if not state.output_dir or not source.is_dir():
        project = delivered_files(state, run.blobs)
        source = deliver(project, state.spec, config.home / "projects" / f"sage-{run.id}", run.id)
    if "candidates" in choices.options:
        raise InputError("A change has one draft, so leave “Candidates” as it was.")
    kept = {"max_iterations", "max_tokens", "command", "kind"}
    chosen = new_options(choices, Options(**state.options.model_dump(include=kept)))
    options = Options(**chosen.model_dump(include={*kept, *choices.options}))  # the rest give way to [tool.sage]
    if state.kind != "script":  # which is also what a project is when nothing says otherwise
        options = options.model_copy(update={"kind": state.kind})
    settings = run.settings().model_copy(
        update={"isolation": config.isolation, "apply": False, "branch": None, "source_dir": None}
    )
    if not state.options.use_model:
        settings.endpoint = config.endpoint(None, None)
    settings = new_settings(choices, settings, config)
    hints, warnings = [text for text in (choices.hint, choices.bug) if text], config.key_warnings(settings.endpoint)
    request = RunRequest("change", wish, options, settings, source, choices.inputs, hints, warnings)
    return Start(_into_a_new_folder(replace(request, earlier=unrecorded_expectations(state, run.blobs)), wish))


def _into_a_new_folder(request: RunRequest, name: str) -> RunRequest:
    settings = request.settings.model_copy(update={"output_dir": new_folder(name)})
    if not request.options.use_model:
        settings.strong_endpoint = None  # or a later change would inherit one that has no URL
    return replace(request, settings=settings, may_ask=True)
