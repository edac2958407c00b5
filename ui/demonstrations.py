"""Two real runs on bundled projects, which need no model."""

from importlib.resources import files
from pathlib import Path

from ..config import Config
from ..runs.background import Start
from ..runs.choices import Choices
from ..workspace.repository import Repository
from .submissions import on_folder


def repair() -> Start:
    """With lessons off, the same rules make the same repairs each time."""
    return on_folder("fix", str(_unpacked("river-gauge")), Choices.of(use_model=False, without=["lessons"]))


def audit() -> Start:
    """The gauge's levels are committed, and its flood alerts are the change."""
    folder = _unpacked("flood-alerts")
    Repository(folder).begin_with(["levels.py", "test_levels.py"], "Read the levels")
    return on_folder("audit", str(folder), Choices.of(use_model=False), "Add flood alerts, with their tests.")


def _unpacked(name: str) -> Path:
    folder = Config.load().home / "demonstration" / name
    folder.mkdir(parents=True, exist_ok=True)
    for file in (files(__package__) / "demonstration" / name).iterdir():
        (folder / file.name.removesuffix(".txt")).write_bytes(file.read_bytes())
    return folder
