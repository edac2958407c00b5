"""Services for the bare graph, as Studio serves it. That server has no authentication, so they come from the
server's own environment and never from a request."""

import atexit
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from ..config import Config
from ..llm.models import Models
from ..services import Services
from ..state.observer import Observer
from ..state.options import Settings
from ..state.run import RunState
from ..store.database import Database
from ..store.store import Store
from .session import Session

_first_use = threading.Lock()


@contextmanager
def served_services(state: RunState) -> Iterator[Services]:
    """The server keeps its own checkpoints. Its files and lessons go to a store apart from the user's."""
    config = Config.load()
    settings = config.settings()
    with _first_use:
        Database(config.home).close()  # which makes the home folder private
        models = _models(settings.model_dump_json(), config.home, config.cache)
    with Store(config.home / "studio") as store:
        run = store.new_run()
        settings.output_dir = str(config.home / "projects" / run.id)
        with Session(run, settings, config.cache, models, Observer()).services(state) as services:
            yield services


@cache
def _models(settings: str, home: Path, cache_folder: Path) -> Models:
    """Shared by every step, so that a local model is loaded once."""
    models = Models(Settings.model_validate_json(settings), home, cache_folder, Observer())
    atexit.register(models.close)
    return models
