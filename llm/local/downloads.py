"""The models folder: a file counts as ready only when its receipt vouches for it."""

import hashlib
import json
import os
import shutil
from pathlib import Path

from filelock import FileLock, Timeout

from ...state.errors import UnavailableError
from ...state.observer import Observer
from . import children, hub
from .catalogue import HubModel
from .machine import format_size

_BESIDE_THE_WEIGHTS = ("config.json", "tokenizer.json", "tokenizer_config.json")
_CONVERTED_SHARE = {"Q8_0": 0.54, "Q4_0": 0.31}
"""They take 8.5 and 4.5 bits for each 16-bit weight, and the embeddings are always Q8_0."""


def is_ready(path: Path) -> bool:
    """Reads the whole file only if it was touched or copied since its receipt."""
    try:
        receipt = json.loads(_receipt(path).read_bytes())
        status = path.stat()
        if status.st_size != receipt["size"]:
            return False
        return bool(status.st_mtime_ns == receipt["modified"] or _sha256(path) == receipt["sha256"])
    except (OSError, ValueError, KeyError, TypeError):
        return False


def provide(model: HubModel, folder: Path, observer: Observer) -> Path:
    """The model's GGUF file, fetched and converted unless it is there already."""
    path = folder / model.filename
    work = path.with_suffix(".download")
    if is_ready(path) and not work.exists():
        return path
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(path.with_suffix(".lock"))
    try:
        held = lock.acquire(blocking=False)
    except Timeout:
        observer.note(f"Waiting for another SAGE process that is preparing {model.title}.")
        held = lock.acquire()
    with held:
        if not is_ready(path):
            _receipt(path).unlink(missing_ok=True)
            path.unlink(missing_ok=True)
            _publish(_build(model, work, observer), path)
        shutil.rmtree(work, ignore_errors=True)
    return path


def _build(model: HubModel, work: Path, observer: Observer) -> Path:
    names = [model.gguf] if model.gguf else [*model.shards, *_BESIDE_THE_WEIGHTS]
    files = [hub.describe(model.repo, name, work) for name in names]
    _keep_only(files, work)
    total = sum(file.size for file in files)
    missing = total - sum(file.bytes_downloaded() for file in files)
    converted_size = 0 if model.gguf else int(total * _CONVERTED_SHARE[model.quantization])
    _require_space(model, work, missing + converted_size)
    if missing == total:
        observer.note(f"Downloading {model.title} ({format_size(total)}) to {work.parent}. This happens once.")
    elif missing:
        observer.note(f"Resuming the download of {model.title}: {format_size(missing)} of {format_size(total)} to go.")
    _download(model, files, observer)
    if model.gguf:
        return work / model.gguf
    observer.note(f"Converting {model.title} to GGUF. This happens once.")
    return _convert(model, work, observer)


def _keep_only(files: list[hub.RemoteFile], work: Path) -> None:
    """Drop what an interrupted conversion or an older revision left."""
    work.mkdir(exist_ok=True)
    wanted = {file.path for file in files} | {file.partial for file in files}
    for leftover in set(work.iterdir()) - wanted:
        leftover.unlink()


def _require_space(model: HubModel, work: Path, needed: int) -> None:
    free = shutil.disk_usage(work).free
    if free < needed:
        raise UnavailableError(
            f"{model.title} needs {format_size(needed)} in {work.parent}, which has {format_size(free)} free; "
            "make room, or set SAGE_CACHE to a folder on another disk."
        )


def _download(model: HubModel, files: list[hub.RemoteFile], observer: Observer) -> None:
    finished, total = 0, sum(file.size for file in files)

    def on_bytes(done: int) -> None:
        observer.progress(f"Downloading {model.title}", finished + done, total)

    for file in files:
        hub.download(file, on_bytes)
        on_bytes(file.size)
        finished += file.size


def _convert(model: HubModel, work: Path, observer: Observer) -> Path:
    target = work / "converted.part"
    job = {"source": str(work), "shards": model.shards, "quantization": model.quantization, "target": str(target)}
    with children.start(f"{__package__}.convert", job) as child:
        for done, total in child.messages():
            observer.progress(f"Converting {model.title}", done, total)
        if child.process.wait() != 0:
            raise UnavailableError(f"Converting {model.title} failed: {child.cause_of_death()}.")
    return target


def _publish(built: Path, path: Path) -> None:
    with built.open("rb+") as file:
        os.fsync(file.fileno())  # or a power cut could keep the receipt and lose the data
    status = built.stat()
    receipt = {"size": status.st_size, "modified": status.st_mtime_ns, "sha256": _sha256(built)}
    _receipt(path).write_text(json.dumps(receipt))
    built.replace(path)


def _receipt(path: Path) -> Path:
    return path.with_suffix(".json")


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
