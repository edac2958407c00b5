"""From a model's name, or none, to a GGUF file on disk."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from ...state.errors import InputError, UnavailableError
from ...state.observer import Observer
from . import catalogue, downloads, hub
from .catalogue import HubModel, LocalModel
from .machine import gpu_memory, this_machine

_DEFAULT_RECORD = "default.txt"
_SPLIT = re.compile(r"(.+)-\d{5}-of-(\d{5})\.gguf")


def obtain(name: str | None, cache: Path, observer: Observer) -> LocalModel:
    """The named model, or this machine's default. One that is ready costs no network request."""
    if name is not None and name.lower().endswith(".gguf"):
        return _own_file(name)
    folder = cache.absolute() / "models"
    try:
        if name is None:
            return _default(folder, observer)
        if model := catalogue.find(name):
            return _from_hub(model, folder, observer)
    except OSError as error:
        raise UnavailableError(f"Cannot prepare the local model in {folder}: {error.strerror or error}.") from error
    known = ", ".join(model.repo for model in catalogue.BEST_FIRST)
    raise InputError(f"{name!r} is neither a .gguf file nor a model that SAGE can serve itself ({known}).")


def to_download(name: str | None, cache: Path) -> HubModel | None:
    """The model that `obtain` would begin to fetch. Asking costs no network request."""
    folder = cache.absolute() / "models"
    model = catalogue.find(name) if name else _ready_default(folder) or _cached_or(suited_model(), folder)
    return model if model and not downloads.is_ready(folder / model.filename) else None


def suited_model() -> HubModel:
    return catalogue.default_for(this_machine(), gpu_memory())


def _cached(preferred: HubModel, folder: Path) -> Iterator[HubModel]:
    """The ready models that ask no more of the machine than `preferred` does, the best first."""
    lesser = catalogue.BEST_FIRST[catalogue.BEST_FIRST.index(preferred) :]
    return (model for model in lesser if downloads.is_ready(folder / model.filename))


def _cached_or(preferred: HubModel, folder: Path) -> HubModel:
    """Someone who has a model that serves does not expect a download of gigabytes."""
    return next((model for model in _cached(preferred, folder) if model not in catalogue.TOYS), preferred)


def _ready_default(folder: Path) -> HubModel | None:
    """The choice is recorded, so that a refused default is not asked for on every run."""
    record = folder / _DEFAULT_RECORD
    chosen = catalogue.find(record.read_text(errors="replace").strip()) if record.exists() else None
    return chosen if chosen and downloads.is_ready(folder / chosen.filename) else None


def _default(folder: Path, observer: Observer) -> LocalModel:
    if chosen := _ready_default(folder):
        return _from_hub(chosen, folder, observer)
    preferred = suited_model()
    if (cached := _cached_or(preferred, folder)) != preferred:
        observer.note(
            f"SAGE uses {cached.title} from its cache. "
            f"--model {preferred.repo} downloads the default for this machine ({preferred.gigabytes:.1f} GB)."
        )
        return _from_hub(cached, folder, observer)
    try:
        model = _preferred_or_fallback(preferred, folder, observer)
    except (hub.UnreachableError, hub.RefusedError):
        if other := next(_cached(preferred, folder), None):
            observer.note(f"{preferred.title} cannot be downloaded now, so SAGE uses {other.title} from its cache.")
            return _from_hub(other, folder, observer)
        raise
    with suppress(OSError):  # a read-only cache still serves
        (folder / _DEFAULT_RECORD).write_text(model.name)
    return model


def _preferred_or_fallback(preferred: HubModel, folder: Path, observer: Observer) -> LocalModel:
    try:
        return _from_hub(preferred, folder, observer)
    except hub.RefusedError as refusal:
        observer.note(f"{refusal} SAGE falls back to {catalogue.FALLBACK.title}.")
        return _from_hub(catalogue.FALLBACK, folder, observer)


def _from_hub(model: HubModel, folder: Path, observer: Observer) -> LocalModel:
    caveat = f"{model.title} is a small model that suits small goals." if model.small else None
    return LocalModel(model.repo, downloads.provide(model, folder, observer), caveat, model.small)


def _own_file(name: str) -> LocalModel:
    # Links stay unresolved: in Hugging Face's cache they lead to names without `.gguf` and without their other parts.
    path = Path(os.path.expanduser(name)).absolute()  # noqa: PTH111  (Path.expanduser raises for an unknown user)
    parts = [path]
    split = _SPLIT.fullmatch(path.name)
    if split and int(split[2]) > 0:
        stem, count = split.groups()
        parts = [path.with_name(f"{stem}-{part:05}-of-{count}.gguf") for part in range(1, int(count) + 1)]
    for part in parts:
        _require_gguf(part)
    return LocalModel(str(parts[0]), parts[0])


def _require_gguf(path: Path) -> None:
    try:
        if not path.exists():
            raise InputError(f"The model file {path} does not exist.")
        if path.is_file():
            with path.open("rb") as file:
                if file.read(4) == b"GGUF":
                    return
    except OSError as error:
        raise InputError(f"Cannot read the model file {path}: {error.strerror}.") from error
    raise InputError(f"{path} is not a GGUF model file.")
