"""What the forms ask for, as jobs for a background process."""

import re
import secrets
from collections.abc import Iterable, Sequence
from importlib.resources import files
from pathlib import Path, PurePosixPath

from ..config import Config
from ..runs.background import Start
from ..runs.exports import delivered_files
from ..runs.requests import RunRequest
from ..state.errors import InputError
from ..state.options import Endpoint, Options, Settings
from ..state.paths import inside_project
from ..state.text import storable
from ..store.runs import StoredRun
from ..workspace.delivery import deliver, folder_for

DEMONSTRATION = "river-gauge"


def lines_of(text: str) -> list[str]:
    return [line.strip() for line in storable(text).splitlines() if line.strip()]


def expected_files(text: str) -> list[str]:
    try:
        return [inside_project(PurePosixPath(line).as_posix()) for line in lines_of(text)]
    except ValueError as error:
        raise InputError(f"The expected file {error}.") from error


def new_folder(name: str) -> str:
    """Runs that have not delivered yet hold no folder, so a free name is not enough to keep them apart."""
    folder = folder_for(name, Config.load().home / "projects")
    return f"{folder}-{secrets.token_hex(2)}"


def safely_named(uploads: Iterable[tuple[str, bytes]]) -> dict[str, bytes]:
    """A browser may send any name. Ordinary ones stay as they are, because the goal refers to them."""
    named: dict[str, bytes] = {}
    for given, body in uploads:
        name = re.sub(r"[^\w .,+@()-]", "_", re.split(r"[/\\]", given)[-1]).lstrip("- ").rstrip(". ") or "upload"
        stem, suffix = _clipped(PurePosixPath(name).stem, 150), _clipped(PurePosixPath(name).suffix, 30)
        name, number = stem + suffix, 1
        while name.lower() in map(str.lower, named):
            number += 1
            name = f"{stem}-{number}{suffix}"
        named[name] = body
    return named


def _clipped(text: str, most_bytes: int) -> str:
    return text.encode()[:most_bytes].decode(errors="ignore")


def settings_for(options: Options, model: str = "", base_url: str = "", **more: object) -> Settings:
    config = Config.load()
    endpoint = config.endpoint(base_url.strip() or None, model.strip() or None) if options.use_model else Endpoint()
    strong = config.strong_endpoint(endpoint, None, None) if options.use_model else None
    return Settings.model_validate(
        {"endpoint": endpoint, "strong_endpoint": strong, "isolation": config.isolation} | more
    )


def build(goal: str, options: Options, settings: Settings, uploads: Sequence[tuple[str, bytes]] = ()) -> Start:
    request = RunRequest("run", goal, options, _delivering(settings, goal), warnings=_warnings(settings))
    return Start(request, safely_named(uploads))


def fix(folder: str, options: Options, settings: Settings) -> Start:
    if not folder.strip():
        raise InputError("Give the path of the folder or script to fix.")
    source = Path(folder.strip()).expanduser().absolute()
    return Start(
        RunRequest("fix", "", options, _delivering(settings, source.stem), source, warnings=_warnings(settings))
    )


def demonstration() -> Start:
    """With lessons off, the same rules make the same repairs each time."""
    folder = Config.load().home / "demonstration" / DEMONSTRATION
    folder.mkdir(parents=True, exist_ok=True)
    for file in (files(__package__) / "demonstration").iterdir():
        (folder / file.name.removesuffix(".txt")).write_bytes(file.read_bytes())
    options = Options(use_model=False, without=["lessons"])
    return fix(str(folder), options, settings_for(options))


def next_change(run: StoredRun, wish: str) -> Start:
    """A change to what the run delivered, with its model and limits, into a new folder."""
    state, earlier = run.state(), run.settings()
    source = Path(state.output_dir)
    if not state.output_dir or not source.is_dir():
        project = delivered_files(state, run.blobs)
        source = deliver(project, state.empty_folders, Config.load().home / "projects" / f"sage-{run.id}", run.id)
    options = Options(**state.options.model_dump(include={"max_iterations", "max_tokens", "command"}))
    kept: dict[str, object] = {"isolation": Config.load().isolation, "apply": False, "source_dir": None}
    if not state.options.use_model:
        kept["endpoint"] = settings_for(options).endpoint
    settings = _delivering(earlier.model_copy(update=kept), wish)
    return Start(RunRequest("change", wish, options, settings, source, warnings=_warnings(settings)))


def _delivering(settings: Settings, name: str) -> Settings:
    return settings.model_copy(update={"output_dir": new_folder(name)})


def _warnings(settings: Settings) -> list[str]:
    return list(filter(None, [Config.load().withheld_key(settings.endpoint)]))
